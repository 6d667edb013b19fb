// Makes the resolvers' and the console's types from schema.graphql. Run it from the project's root.
import { preset } from "@graphql-codegen/client-preset";

export default {
  // The plugins are installed here, and not in the root.
  pluginLoader: (name) => import(name),
  schema: "schema.graphql",
  generates: {
    "src/api/graphql/generated.ts": {
      plugins: ["typescript", "typescript-resolvers"],
      config: {
        federation: true,
        useTypeImports: true,
        enumsAsTypes: true,
        immutableTypes: true,
        avoidOptionals: { defaultValue: true },
        contextType: "./context.js#Context",
        scalars: { DateTime: "string", CalendarDate: "string", JSON: "unknown" },
        enumValues: {
          Zone: "../../core/model.js#Zone",
          PersonStatus: "../../core/model.js#Status",
          SettableStatus: "../../core/model.js#SettableStatus",
          BindingStatus: "../../core/model.js#BindingStatus",
        },
        mapperTypeSuffix: "Model",
        mappers: {
          Person: "../../core/model.js#Person",
          PersonConnection: "../../core/read/search.js#PersonPage",
          LineageEvent: "../../core/read/lineage.js#LineageEvent",
          Realm: "../../core/registry/registry.js#Realm",
          BondKind: "../../core/registry/registry.js#BondKind",
          OrgChange: "../../features/organisation/coming.js#OrgChange",
          Municipality: "../../core/registry/registry.js#Municipality",
          AccessRule: "../../features/access/rules.js#DescribedRule",
          AccessRulePayload: "../../features/access/rules.js#RulePayload",
          AccountReconciliation: "../../features/access/reconcile.js#Reconciliation",
          OrgUnit: "../../features/organisation/units.js#Unit",
          OrgPost: "../../features/organisation/posts.js#Post",
          ScheduledPersonChange: "../../features/schedule/store.js#ScheduledChange",
        },
      },
    },
    "console/src/generated/": {
      documents: "console/src/**/*.{ts,tsx}",
      preset,
      presetConfig: { fragmentMasking: false },
      config: {
        documentMode: "string",
        useTypeImports: true,
        enumsAsTypes: true,
        skipTypename: true,
        scalars: { ID: "string", DateTime: "string", CalendarDate: "string", JSON: "Record<string, unknown>" },
      },
    },
  },
};
