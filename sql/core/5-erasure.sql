-- The subjects under which the person's tokens have acted. An issuer may use any of their identifiers or ids,
-- but one that now signs someone else in is not theirs. `service` and `provider` are those of the setting [oidc].
create or replace function identity.subjects_of(id uuid, service text, provider text) returns text[] language sql stable as $$
  with own as materialized (select array(select principal_id from identity.principal where canonical_id = id) as ids),
  links as materialized (
    select l.provider, external_id from identity.identity_external_link l where principal_id = any ((select ids from own)::uuid[])
      and (verified or local_to is not null)
  )
  select array(
    select distinct subject from identity.token_actor where (subject in (
      select unnest(ids)::text from own
      union select external_id from links
      union select service_uid from identity.service_binding where principal_id = any ((select ids from own)::uuid[])
    ) or lower(subject) in (select external_id from links where links.provider = 'email')) and not exists (
      select from identity.claim where principal_id <> all ((select ids from own)::uuid[])
        and digest in (identity.claim_digest('account', $2, subject), identity.claim_digest('link', $3, subject),
          identity.claim_digest('link', 'email', lower(subject))) offset 0))
$$;

-- Removes all that names the person or follows from their names and identifiers. The app role can delete nothing
-- else. `personal` comes from src/core/personal-data.ts: by table, the columns to blank, or null to delete the rows.
-- `why` is kept as the reason of the erasure alone.
create or replace function identity.erase_person(id uuid, subjects text[], why text, personal jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  ids uuid[];
  name text;
  blanks text;
begin
  perform identity.lock_persons(array[id]);
  ids := array(select principal_id from identity.principal
               where canonical_id = (select canonical_id from identity.principal where principal_id = id));
  perform set_config('identity.reason', '', true);
  update identity.service_binding set status = 'revoked' where principal_id = any (ids) and status <> 'revoked';
  update identity.identity_external_link set ended_at = identity.now() where principal_id = any (ids) and ended_at is null;
  update identity.identity_hub set status = 'inactive' where principal_id = any (ids) and status = 'active';

  -- An event shared with someone else, such as a merge since undone, may have given them its reason too.
  with events as materialized (
    select e.principal_id, e.seq, e.related_id, e.at from identity.lineage_event e where e.principal_id = any (ids) or e.related_id = any (ids)
  )
  delete from identity.lineage_reason where (principal_id, seq) in (
    select principal_id, seq from events
    union
    select e.principal_id, e.seq from events shared
    join identity.lineage_event e on e.principal_id = any (array[shared.principal_id, shared.related_id]) and e.at = shared.at
    where shared.related_id is not null);
  delete from identity.token_actor where subject = any (subjects);

  -- The records go first, because the other tables' guards let only an erased record's rows be blanked.
  perform set_config('identity.reason', coalesce(why, ''), true);
  for name in select key from jsonb_each(personal) order by key <> 'identity_hub' loop
    if not has_table_privilege('identity_hub_app', format('identity.%I', name), 'insert') then
      perform identity.refuse('erasure_keeps_history', 'An erasure touches only the tables that the hub itself writes.');
    elsif personal -> name = 'null' then
      execute format('delete from identity.%I where principal_id = any ($1)', name) using ids;
    else
      blanks := (select string_agg(format('%I = null', value), ', ') from jsonb_array_elements_text(personal -> name));
      execute format('update identity.%I set %s %s where principal_id = any ($1)', name, blanks,
        case name when 'identity_hub' then ', erased_at = identity.now()' end) using ids;
    end if;
  end loop;
  if not identity.is_erased(id)
     or exists (select from identity.identity_external_link where principal_id = any (ids) and external_id is not null)
     or exists (select from identity.service_binding where principal_id = any (ids) and service_uid is not null) then
    perform identity.refuse('erased_is_blank', 'An erasure must blank the records, links and bindings.');
  end if;
end $$;
