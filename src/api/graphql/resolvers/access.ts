import { operation } from "../../../core/access/gate.js";
import type { Person } from "../../../core/model.js";
import type { Reader } from "../../../core/read/reader.js";
import {
  accessOf,
  accountsFound,
  accountsToRevoke,
  readUserList,
  reconcileAccounts,
  servicesToGrant,
} from "../../../features/access/index.js";
import { Rejected } from "../../../features/import/index.js";
import { findUnitById } from "../../../features/organisation/index.js";
import { Refusal } from "../../../kernel/errors.js";
import type { ReconcileServiceAccountsInput, Resolvers } from "../generated.js";

async function peopleOf(reader: Reader, ids: readonly string[] = []): Promise<Person[]> {
  return (await Promise.all(ids.map((id) => reader.canonicalById(id)))).filter((person) => person !== null);
}

export const reconcileUpload = operation(
  reconcileAccounts.need,
  async (reader: Reader, input: ReconcileServiceAccountsInput) => {
    const users = await readUserList(
      Buffer.from(input.file, "base64"),
      { map: input.map ?? [] },
      reader.hub.settings,
    ).catch((error: unknown) => {
      throw error instanceof Rejected ? new Refusal("INVALID_INPUT", error.message, ["file"]) : error;
    });
    return reconcileAccounts(reader, input.service, users, input.adopt);
  },
);

export const accessFields: Resolvers = {
  Person: {
    servicesToGrant: (person, _, { reader }) => servicesToGrant(reader, person),
    servicesToRevoke: async (person, _, context) => context.counted(await accountsToRevoke(context.reader, person)),
    access: async (person, _, context) => context.counted(await accessOf(context.reader, person)),
  },
  AccessRule: {
    units: async ({ unitIds }, _, { reader }) =>
      unitIds && (await Promise.all(unitIds.map((id) => findUnitById(reader, id)))).filter((unit) => unit !== null),
  },
  AccessRulePayload: {
    gaining: ({ gaining = 0 }) => gaining,
    losing: ({ losing = 0 }) => losing,
    braked: ({ braked = false }) => braked,
    gainers: ({ gainerIds }, _, { reader }) => peopleOf(reader, gainerIds),
    losers: ({ loserIds }, _, { reader }) => peopleOf(reader, loserIds),
  },
  AccountReconciliation: {
    accounts: async ({ service }, { situation, first }, { reader }) =>
      Promise.all(
        (await accountsFound(reader, service, situation, first)).map(async ({ personId, ...account }) => ({
          ...account,
          person: personId === null ? null : await reader.canonicalById(personId),
        })),
      ),
  },
};
