import { mikroOrm } from "../../db/orm.js";
import type { Source } from "./saved-sources.js";

export const SourceEntity = new mikroOrm.EntitySchema<Source>({
  name: "Source",
  schema: "identity",
  properties: {
    name: { type: "text", primary: true },
    realmKey: { type: "text" },
    bondCode: { type: "text" },
    returnLeavers: { type: "boolean" },
    independent: { type: "boolean" },
    reading: { type: "json" },
  },
});
