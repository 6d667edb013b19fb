-- The three roles, and each zone's views for its sync role.

do $$
declare
  name text;
begin
  foreach name in array array['identity_hub_app', 'identity_hub_sync_internal', 'identity_hub_sync_external'] loop
    -- Roles belong to the whole server, where another database may have made them, or be making them now.
    begin
      if to_regrole(name) is null then
        execute format('create role %I nologin', name);
      end if;
    exception when duplicate_object or unique_violation then
      null;
    end;
  end loop;
end $$;

-- The placeholders and invisible characters that src/identifier/identifier.ts refuses.
create function identity.is_junk(id text) returns boolean language sql immutable as $$
  select length(id) > 512
      or id ~ '[\u0001-\u001f\u007f-\u009f\u00ad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufffd]'
      or lower(normalize(id, nfkc)) ~ '^(null|undefined|nil|none|nan|n/a|#n/a|unknown|true|false|\(null\)|<null>|\[object object\]|なし|無し|不明|未設定|未定|該当なし|[-0_.?*"''{}\[\] ー―‐−]*)$'
$$;

-- Holds a sync role's insert to the rules that the API applies before it writes.
create function identity.sync_binding_inserting() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  outer_space constant text := '^[\s\u00a0\u3000\ufeff]+|[\s\u00a0\u3000\ufeff]+$';
  person_id uuid;
begin
  new.service := lower(regexp_replace(new.service, outer_space, '', 'g'));
  new.service_uid := regexp_replace(new.service_uid, outer_space, '', 'g');
  if new.service !~ '^[^\s\u0001-\u001f\u007f-\u00a0\u00ad\u061c\u180e\u2000-\u200f\u2028-\u202f\u205f-\u206f\u3000\ufeff]{1,200}$'
     or identity.is_junk(new.service_uid) then
    perform identity.refuse('identifier_is_valid', 'The service or its uid is blank, too long or a placeholder.');
  end if;
  if new.service = 'keycloak' then
    perform identity.refuse('service_is_reserved', 'Only an admin binds keycloak accounts.');
  end if;

  perform identity.lock_persons(array[new.principal_id]);
  select canonical.principal_id into person_id
  from identity.principal record join identity.identity_hub canonical on canonical.principal_id = record.canonical_id
  where record.principal_id = new.principal_id and record.zone in (new.zone, 'external')
    and canonical.zone = new.zone and canonical.status = 'active';
  if not found then
    perform identity.refuse('person_is_active', 'No active person of this zone has that id.');
  end if;
  if (select count(*) from identity.principal join identity.service_binding using (principal_id)
      where canonical_id = person_id and status <> 'revoked') >= 1000 then
    perform identity.refuse('accounts_per_person', 'A person is limited to 1000 service accounts.');
  end if;
  new.bound_at := date_trunc('milliseconds', clock_timestamp());
  return new;
end $$;

create trigger check_sync before insert on identity.service_binding for each row
  when (not has_table_privilege('identity.service_binding'::regclass, 'insert'))
  execute function identity.sync_binding_inserting();

do $$
declare
  zone text;
begin
  foreach zone in array array['internal', 'external'] loop
    -- The barriers keep a caller's own conditions from running on rows that the view leaves out.
    execute format($views$
      create view identity_%1$s.person with (security_barrier) as
      select record.principal_id, record.canonical_id, canonical.status, canonical.display_name, canonical.name_reading,
             canonical.current_realm_key as realm_key, canonical.bond_code, canonical.bond_at
      from identity.principal record
      join identity_%1$s.identity_hub_%1$s canonical on canonical.principal_id = record.canonical_id
      where record.zone in (%1$L, 'external');

      create view identity_%1$s.link with (security_barrier) as
      select link_id, principal_id, canonical_id, provider, external_id, verified, linked_at, ended_at
      from identity.identity_external_link join identity_%1$s.person using (principal_id)
      where zone in (%1$L, 'external');

      create view identity_%1$s.binding with (security_barrier) as
      select binding_id, principal_id, canonical_id, service, service_uid, b.status, bound_at, revoked_at
      from identity.service_binding b join identity_%1$s.person using (principal_id)
      where zone in (%1$L, 'external');

      create view identity_%1$s.event with (security_barrier) as
      select event_id, principal_id, canonical_id, event_type, at, actor, payload
      from identity.lineage_event join identity_%1$s.person using (principal_id)
      where zone in (%1$L, 'external');

      grant usage on schema identity_%1$s to identity_hub_sync_%1$s;
      grant select on identity_%1$s.person, identity_%1$s.link, identity_%1$s.binding, identity_%1$s.event
        to identity_hub_sync_%1$s;
      grant insert (principal_id, service, service_uid, status) on identity_%1$s.service_binding_%1$s
        to identity_hub_sync_%1$s;
    $views$, zone);
  end loop;
end $$;

-- Only the app role can name anything in the schema identity, its functions included.
grant usage on schema identity to identity_hub_app;
grant select on all tables in schema identity to identity_hub_app;
-- For backups.
grant select on all sequences in schema identity to identity_hub_app;
grant insert, update on
  identity.municipality, identity.realm, identity.bond_kind, identity.api_key, identity.invitation,
  identity.identity_hub, identity.identity_external_link, identity.service_binding, identity.import_row
  to identity_hub_app;
grant insert on
  identity.idempotency_key, identity.reserved_provider, identity.enrolled_link, identity.invitation_use, identity.token_actor,
  identity.distinct_pair
  to identity_hub_app;
