import { request } from "./request.js";

/** Registers the demo's people in the hub, and gives the rows of the orders subgraph. */
export async function seed(url, key) {
  async function mutate(name, type, selection, input) {
    const query = `mutation($input: ${type}!) { payload: ${name}(input: $input) { ${selection} userErrors { message } } }`;
    const { payload } = await request(url, { query, variables: { input }, key });
    if (payload.userErrors.length > 0) throw new Error(`${name}: ${payload.userErrors[0].message}`);
    return payload;
  }
  async function register(realmKey, issuer, bondCode, provider, externalId) {
    const input = { origin: { realmKey, issuer }, bondCode, links: [{ provider, externalId, verified: true }] };
    return (await mutate("registerPerson", "RegisterPersonInput", "person { id }", input)).person.id;
  }

  const rubyAsVisitor = await register("village-a", "line-counter", "linked", "line", "Uabc");
  const rubyAsClient = await register("village-b", "sales-desk", "contracted", "email", "ruby@example.com");
  const hana = await register("village-c", "staff-office", "internal", "slack", "U024BE7LH");
  await mutate("mergePersons", "MergePersonsInput", "changed", {
    firstId: rubyAsVisitor,
    secondId: rubyAsClient,
    reason: "The LINE visitor signed the contract",
  });

  return [
    { id: "1001", item: "Green tea", customerId: rubyAsVisitor },
    { id: "1002", item: "Support contract", customerId: rubyAsClient },
    { id: "1003", item: "Keyboard", customerId: hana },
    // Kenji is in the wiki alone.
    { id: "1004", item: "Pager", customerId: "dir:0042" },
  ];
}
