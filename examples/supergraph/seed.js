import { addCompany } from "./company.js";
import { request } from "./request.js";

/** Registers the demo's people and units in the hub, and gives the rows and the key of the orders subgraph. */
export async function seed(url, key) {
  async function mutate(name, input, selection = "") {
    const type = `${name[0].toUpperCase()}${name.slice(1)}Input`;
    const query = `mutation($input: ${type}!) { payload: ${name}(input: $input) { ${selection} userErrors { message } } }`;
    const { payload } = await request(url, { query, variables: { input }, key });
    if (payload.userErrors.length > 0) throw new Error(`${name}: ${payload.userErrors[0].message}`);
    return payload;
  }
  const { ids, units } = await addCompany(mutate);
  for (const login of ["mei", "daisuke.ito"])
    await mutate("addLink", { personId: ids[login], link: { provider: "oidc", externalId: login, verified: true } });
  const { secret } = await mutate(
    "createIdentityKey",
    { name: "orders", scopes: ["identity:read"], clearance: "INTERNAL" },
    "secret",
  );

  const rows = [
    { id: "1001", item: "Green tea", customerId: ids["ruby-on-line"] },
    { id: "1002", item: "Support contract", customerId: ids.ruby },
    { id: "1003", item: "Keyboard", customerId: ids["hana.sato"], placedOn: "2025-03-14", departmentId: units.sales },
    // Kenji is in the wiki alone.
    { id: "1004", item: "Pager", customerId: "dir:0042" },
  ];
  return { rows, ordersKey: secret };
}
