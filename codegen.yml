schema: schema.graphql
generates:
  src/graphql/generated.ts:
    plugins: [typescript, typescript-resolvers]
    config:
      federation: true
      useTypeImports: true
      enumsAsTypes: true
      immutableTypes: true
      avoidOptionals: { defaultValue: true }
      contextType: ./context.js#Context
      scalars: { DateTime: string, JSON: unknown }
      enumValues:
        Zone: ../access/caller.js#Zone
        PersonStatus: ../person/model.js#Status
        SettableStatus: ../person/model.js#SettableStatus
        BindingStatus: ../person/model.js#BindingStatus
      mapperTypeSuffix: Model
      mappers:
        Person: ../person/model.js#Person
        PersonConnection: ../person/search.js#PersonPage
        LineageEvent: ../lineage/lineage.js#LineageEvent
        Realm: ../registry/registry.js#Realm
        Municipality: ../registry/registry.js#Municipality
