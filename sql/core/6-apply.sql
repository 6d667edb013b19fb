-- The last step of the write engine (src/core/write). It runs with the caller's rights, under all the triggers.

create or replace function identity.insert_links(new_links jsonb, writer jsonb) returns void language plpgsql as $$
begin
  insert into identity.identity_external_link (link_id, zone, principal_id, provider, external_id, verified, clearance, local_to, by_admin, linked_at)
  select link_id, zone, principal_id, provider, external_id, verified, clearance, local_to,
    (select (writer -> 'admin')::boolean), (select identity.now())
  from jsonb_populate_recordset(null::identity.identity_external_link, new_links);
end $$;

-- Locks the persons that a decision rested on, and fails with 40001 if one has changed since it was loaded.
-- `versions` is keyed by canonical id. With `patience`, a lock is waited for no longer than that.
create or replace function identity.lock_unchanged(versions jsonb, patience text) returns void language plpgsql as $$
begin
  if patience is not null then
    perform set_config('lock_timeout', patience, true);
  end if;
  if versions <> '{}' then
    perform identity.lock_persons(array(select jsonb_object_keys(versions)::uuid));
    if exists (select from jsonb_each_text(versions), identity.person_version(key::uuid) where version is distinct from value) then
      raise serialization_failure using message = 'Someone else changed the person in between. Try again.';
    end if;
  end if;
  perform set_config('identity.now', date_trunc('milliseconds', clock_timestamp())::text, true);
end $$;

-- Each part is one writer's changes, by kind. Identifiers are given up before any is taken, so two people can swap.
-- An update finds its new values by id, and has no join whose plan could go wrong as the table grows.
create or replace function identity.apply_changes(parts jsonb) returns void language plpgsql as $$
declare
  part jsonb;
  writer jsonb;
  by_id jsonb;
  erasure jsonb;
  vouch identity.belonging;
  instant timestamptz := identity.now();
begin
  for part in select jsonb_array_elements(parts) loop
    writer := part -> 'writer';
    perform identity.act_as(writer);

    if part ? 'joins' then
      perform identity.insert_links(part -> 'joins', writer);
    end if;
    if part ? 'newRecords' then
      insert into identity.identity_hub (principal_id, zone, status, status_via, origin_municipality_id, origin_realm_key, origin_issuer,
        origin_ref, origin_at, current_municipality_id, current_realm_key, bond_code, bond_at, created_at,
        display_name, name_reading, name_key, reading_key)
      select principal_id, zone, status, (select writer ->> 'via'), origin_municipality_id, current_realm_key, origin_issuer,
        origin_ref, coalesce(origin_at, instant), origin_municipality_id, current_realm_key, bond_code, instant, greatest(instant, clock_timestamp()),
        display_name, name_reading, name_key, reading_key
      from jsonb_populate_recordset(null::identity.identity_hub, part -> 'newRecords');
    end if;
    if part ? 'records' then
      by_id := (select jsonb_object_agg(value ->> 'principal_id', value) from jsonb_array_elements(part -> 'records'));
      update identity.identity_hub record
      set (status, merged_into_id, current_realm_key, bond_code, display_name, name_reading, name_key, reading_key) = (
        select status, merged_into_id, current_realm_key, bond_code, display_name, name_reading, name_key, reading_key
        from jsonb_populate_record(null::identity.identity_hub, by_id -> record.principal_id::text))
      where principal_id = any (array(select jsonb_object_keys(by_id)::uuid));
    end if;
    if part ? 'realmNames' then
      insert into identity.realm_name (principal_id, realm_key, zone, at, display_name, name_reading, name_key, reading_key)
      select principal_id, realm_key, zone, instant, display_name, name_reading, name_key, reading_key
      from jsonb_populate_recordset(null::identity.realm_name, part -> 'realmNames')
      on conflict (principal_id, realm_key, zone) do update set (at, display_name, name_reading, name_key, reading_key) =
        (excluded.at, excluded.display_name, excluded.name_reading, excluded.name_key, excluded.reading_key);
    end if;
    if part ? 'pastNames' then
      by_id := (select jsonb_object_agg(value ->> 'principal_id', value) from jsonb_array_elements(part -> 'pastNames'));
      update identity.person_name set realm_key = by_id -> principal_id::text ->> 'realm_key',
        former_at = case when (by_id -> principal_id::text -> 'former')::boolean then instant end
      where principal_id = any (array(select jsonb_object_keys(by_id)::uuid)) and realm_key is null;
    end if;
    if part ? 'names' then
      insert into identity.person_name (principal_id, zone, display_name, name_reading, spellings, former_at, realm_key)
      select principal_id, zone, display_name, name_reading, spellings, case when former then instant end, realm_key
      from jsonb_to_recordset(part -> 'names')
        name (principal_id uuid, zone text, display_name text, name_reading text, spellings text, former boolean, realm_key text);
    end if;
    if part ? 'belongings' then
      insert into identity.belonging (principal_id, item_id, realm_key, zone)
      select principal_id, item_id, realm_key, zone from jsonb_populate_recordset(null::identity.belonging, part -> 'belongings');
    end if;
    for vouch in select * from jsonb_populate_recordset(null::identity.belonging, part -> 'withdrawals') loop
      update identity.belonging set until = instant
      where (principal_id, item_id, realm_key) = (vouch.principal_id, vouch.item_id, vouch.realm_key) and until is null;
    end loop;
    if part ? 'endedLinks' then
      update identity.identity_external_link set ended_at = instant
      where link_id = any (array(select jsonb_array_elements_text(part -> 'endedLinks')::uuid));
    end if;
    if part ? 'bindings' then
      by_id := (select jsonb_object_agg(value ->> 'binding_id', value -> 'status') from jsonb_array_elements(part -> 'bindings'));
      update identity.service_binding set status = by_id ->> binding_id::text
      where binding_id = any (array(select jsonb_object_keys(by_id)::uuid));
    end if;
    if part ? 'newLinks' then
      perform identity.insert_links(part -> 'newLinks', writer);
    end if;
    if part ? 'newBindings' then
      insert into identity.service_binding (binding_id, zone, principal_id, service, service_uid, status, bound_via, status_via, bound_at)
      select binding_id, zone, principal_id, service, service_uid, status, (select writer ->> 'via'), (select writer ->> 'via'), instant
      from jsonb_populate_recordset(null::identity.service_binding, part -> 'newBindings');
    end if;
    if part ? 'marks' then
      insert into identity.distinct_pair select * from jsonb_populate_recordset(null::identity.distinct_pair, part -> 'marks');
    end if;
    if part ? 'unmarks' then
      delete from identity.distinct_pair
      where (first_id, second_id, realm_key) in (select * from jsonb_populate_recordset(null::identity.distinct_pair, part -> 'unmarks'));
    end if;
    if part ? 'keys' then
      insert into identity.idempotency_key select * from jsonb_populate_recordset(null::identity.idempotency_key, part -> 'keys');
    end if;
    for erasure in select jsonb_array_elements(part -> 'erasures') loop
      perform identity.erase_person((erasure ->> 'id')::uuid,
        identity.subjects_of((erasure ->> 'id')::uuid, erasure ->> 'service', erasure ->> 'provider'), erasure ->> 'reason', erasure -> 'personal');
    end loop;
  end loop;
end $$;
