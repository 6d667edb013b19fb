// What a person's page reads. With `$at`, it also reads how things stood then.
import { graphql } from "../../generated";
import type { PersonQuery } from "../../generated/graphql";

graphql(`fragment Link on ExternalLink { id provider externalId verified linkedAt }`);
graphql(`fragment Account on ServiceBinding { id service serviceUid status boundAt }`);
graphql(
  `fragment Change on ScheduledPersonChange { id at status realmKey bondCode source description failure { ...Refusal } }`,
);

graphql(`fragment Post on OrgPost { id title primary head from to unit { id name(on: $on) } }`);

export const PERSON =
  graphql(`query Person($id: ID!, $on: CalendarDate, $at: DateTime!, $isDated: Boolean!, $reads: Boolean!, $changes: Boolean!) {
  personRefusals(personId: $id) @include(if: $changes) { mutation subject message }
  person(id: $id) {
    ...Named canonicalId nameReading formerNames enrolled canonical { status }
    posts(on: $on) { ...Post }
    ... @include(if: $reads) {
      version erasedAt roles projectIds emails source
      realm { key } bond { code at } origins { realmKey issuer at } knownTo { name }
      manager(on: $on) { ...Named }
      links { ...Link } services { ...Account } servicesToGrant servicesToRevoke { id }
      scheduledChanges { ...Change } postsToCome { ...Post } reports(on: $on) { ...Named }
      attributes { key value } facts { field value source statements { source value } }
      access { service due rule { ...Rule } exception { granted reason actor at until } accounts { id } }
      records { id enrolled createdAt mergedAt mergedInto { id } origin { realmKey issuer } }
      latest: lineage(last: 30) { nodes { ...Event } }
      canonical { asOf(at: $at) @include(if: $isDated) { status realmKey bondCode links { ...Link } services { ...Account } } }
    }
  }
}`);

export type Person = NonNullable<PersonQuery["person"]> & { readonly refusals: PersonQuery["personRefusals"] };

export interface Shown {
  readonly person: Person;
  /** The day that is shown, unless it is now. */
  readonly day: string | null;
}
