-- Local links, the realm of a distinct mark, what a row or a SCIM user is compared with, and strict sources.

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

alter table identity.import_row add name text, add reading text;
update identity.import_row r set name = had.display_name, reading = had.name_reading from identity.person_name had
where had.principal_id = r.principal_id and name_digest = left(encode(sha256(convert_to(had.display_name, 'UTF8')), 'base64'), 20);

-- Who the user was before their latest changes.
alter table identity.scim_user add earlier jsonb;

update identity.source set reading = reading || '{"strict": true}' where reading -> 'strict' is distinct from 'true';
