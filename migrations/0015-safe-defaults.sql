-- Local links, the realm of a distinct mark, what a SCIM user is compared with, and strict sources.

-- Set on a link that is unverified only for others: it finds its person for a caller who is confined to these realms, or to
-- some of them. Empty for an address that its writer verified, but that someone else holds.
alter table identity.identity_external_link add local_to text[] constraint local_is_unverified check (local_to is null or not verified);
create index on identity.identity_external_link (external_id) where local_to is not null;

-- A mark belongs to the realm of its event.
alter table identity.distinct_pair add realm_key text not null default '', drop constraint distinct_pair_pkey, disable trigger user;
update identity.distinct_pair set realm_key = coalesce((
  select realm_keys[1] from identity.lineage_event
  where principal_id = first_id and related_id = second_id and event_type = 'mark_distinct' order by seq desc limit 1), '');
alter table identity.distinct_pair add primary key (first_id, second_id, realm_key), enable trigger user;

-- Who the user was before their latest changes.
alter table identity.scim_user add earlier jsonb;

update identity.source set reading = reading || '{"strict": true}' where reading -> 'strict' is distinct from 'true';

-- What a key left behind ends with it. Its author is the key that had the actor's name at the time.
create function pg_temp.with_key(author jsonb, at timestamptz) returns jsonb language sql as $$
  select author || coalesce((select jsonb_build_object('keyId', key_id) from identity.api_key
    where name = author ->> 'actor' and created_at <= at order by created_at desc limit 1), '{}')
$$;
update identity.scheduled_change set author = pg_temp.with_key(author, created_at);

alter table identity.invitation add author jsonb not null default '{}', disable trigger user;
update identity.invitation set author = pg_temp.with_key(jsonb_build_object('actor', entry.actor, 'clearance', 'external'), entry.at)
from identity.audit_entry entry where entry.type = 'invitation_create' and entry.payload ->> 'invitationId' = invitation_id::text;
alter table identity.invitation enable trigger user;
drop function pg_temp.with_key;
