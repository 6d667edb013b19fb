import { mikroOrm } from "../../db/orm.js";
import type { Review } from "./reviews.js";
import type { Rule } from "./rules.js";

const [json, text] = [
  { type: "json", nullable: true },
  { type: "text", nullable: true },
];

export const ACCESS_ENTITIES = [
  new mikroOrm.EntitySchema<Rule>({
    name: "AccessRule",
    schema: "identity",
    properties: {
      id: { type: "uuid", primary: true, fieldName: "rule_id" },
      realmKey: { type: "text" },
      service: { type: "text" },
      bondCodes: json,
      unitIds: json,
      titles: json,
      attributes: json,
    },
  }),
  new mikroOrm.EntitySchema<Review>({
    name: "AccessReview",
    schema: "identity",
    properties: {
      id: { type: "uuid", primary: true, fieldName: "review_id" },
      name: { type: "text" },
      realmKey: text,
      service: text,
      closedAt: { type: "Date", nullable: true },
      reportDigest: text,
    },
  }),
];
