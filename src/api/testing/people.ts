import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { bindService } from "../../core/commands/bindings.js";
import { addLink } from "../../core/commands/links.js";
import { registerPerson } from "../../core/commands/register.js";
import { changeStatus } from "../../core/commands/standing.js";
import type { Acting } from "../../core/hub.js";
import { DIRECTORY_PROVIDER } from "../../core/join.js";
import { assignOrgPost, saveOrgUnit } from "../../features/organisation/index.js";
import { setPersonAttribute } from "../../features/statements/index.js";
import { HubError, SetupError } from "../../kernel/errors.js";
import { checked } from "../../kernel/settings.js";

const personSchema = z.strictObject({
  displayName: z.string().optional(),
  nameReading: z.string().optional(),
  realmKey: z.string().default("village-a"),
  bondCode: z.string().default("linked"),
  status: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["active", "inactive", "blocked"]))
    .default("active"),
  links: z
    .array(z.strictObject({ provider: z.string(), externalId: z.string(), verified: z.boolean().default(true) }))
    .default([]),
  services: z.array(z.strictObject({ service: z.string(), serviceUid: z.string() })).default([]),
  roles: z.array(z.string()).default([]),
  projectIds: z.array(z.string()).default([]),
  posts: z
    .array(z.strictObject({ unit: z.string(), title: z.string().optional(), head: z.boolean().default(false) }))
    .default([]),
  attributes: z.record(z.string(), z.string()).default({}),
});
type CheckedPerson = z.output<typeof personSchema>;

export function checkPeople(people: unknown): Record<string, CheckedPerson> {
  return checked(z.record(z.string(), personSchema), people, "people");
}

const directoryIdOf = ({ roles, projectIds }: CheckedPerson, place: number): string | null =>
  roles.length + projectIds.length > 0 ? `testing-${place + 1}` : null;

/** Gives those with roles or projects a file in the wiki. JSON is YAML too. */
export async function listPeople(wikiFolder: string, people: Record<string, CheckedPerson>): Promise<void> {
  for (const [place, [label, person]] of Object.entries(people).entries()) {
    const id = directoryIdOf(person, place);
    if (id === null) continue;
    const record = {
      person_id: id,
      display_name: person.displayName ?? label,
      roles: person.roles,
      project_ids: person.projectIds,
    };
    await mkdir(wikiFolder, { recursive: true });
    await writeFile(join(wikiFolder, `${id}.md`), `---\n${JSON.stringify(record)}\n---\n`);
  }
}

async function makeUnit(acting: Acting, realmKey: string, path: string): Promise<string> {
  const at = path.lastIndexOf("/");
  const parentCode = at < 0 ? null : path.slice(0, at);
  if (parentCode !== null) await makeUnit(acting, realmKey, parentCode);
  return (await saveOrgUnit(acting, { realmKey, code: path, name: path.slice(at + 1), parentCode })).unitId;
}

async function addPerson(acting: Acting, person: CheckedPerson, place: number): Promise<string> {
  const { realmKey, status, displayName, nameReading, bondCode, links } = person;
  const { personId, created } = await registerPerson(acting, {
    displayName,
    nameReading,
    bondCode,
    links,
    origin: { realmKey, issuer: "testing" },
  });
  if (!created) throw new SetupError("An earlier person has one of these verified links.");
  const externalId = directoryIdOf(person, place);
  if (externalId)
    await addLink(acting, { personId, link: { provider: DIRECTORY_PROVIDER, externalId, verified: true } });
  for (const account of person.services) await bindService(acting, { personId, ...account });
  for (const [at, { unit, ...post }] of person.posts.entries())
    await assignOrgPost(acting, {
      personId,
      unitId: await makeUnit(acting, realmKey, unit),
      primary: at === 0,
      ...post,
    });
  for (const [key, value] of Object.entries(person.attributes))
    await setPersonAttribute(acting, { personId, key, value });
  if (status !== "active") await changeStatus(acting, { personId, status });
  return personId;
}

/** Registers them in the order given, and gives their ids by label. */
export async function addPeople(
  acting: Acting,
  people: Record<string, CheckedPerson>,
): Promise<Record<string, string>> {
  const ids: Record<string, string> = {};
  for (const [place, [label, person]] of Object.entries(people).entries()) {
    ids[label] = await addPerson(acting, person, place).catch((error: unknown) => {
      throw error instanceof HubError ? new SetupError(`Cannot add ${label}. ${error.message}`) : error;
    });
  }
  return ids;
}
