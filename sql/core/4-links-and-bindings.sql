-- The promises about links and bindings. 3-records.sql says why the triggers have this shape.

-- Locks the holders of new links or bindings, and keeps an internal person's rows out of the external zone.
create or replace function identity.admit_rows(holder_ids uuid[], external_holder_ids uuid[]) returns void language plpgsql as $$
begin
  perform identity.lock_persons(holder_ids);
  if exists (select from identity.identity_hub where principal_id = any (holder_ids) and erased_at is not null) then
    perform identity.refuse('erased_is_final', 'An erased person cannot change.');
  end if;
  if exists (select from unnest(external_holder_ids) id where identity.person_zone(id) = 'internal') then
    perform identity.refuse('row_fits_zone', 'A row of an internal person belongs in the internal zone.');
  end if;
end $$;

create or replace function identity.links_inserted() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if exists (select from new_rows where ended_at is not null) then
    perform identity.refuse('born_live', 'A link cannot begin as ended.');
  end if;
  perform identity.admit_rows(array_agg(principal_id), array_agg(principal_id) filter (where zone = 'external')) from new_rows;
  insert into identity.claim
  select identity.claim_digest('link', provider, external_id), principal_id, zone, clearance
  from new_rows where verified order by 1;
  -- The link that stores a directory join belongs to no realm.
  insert into identity.belonging (principal_id, item_id, realm_key, zone, since)
  select principal_id, link_id, realm.key, identity.inner_zone(link.zone, realm.zone), linked_at
  from (select *, coalesce((select identity.writer('realm')), identity.person_realm(principal_id)) as realm_key
        from new_rows where provider <> 'directory' offset 0) link join identity.realm on realm.key = realm_key;
  perform identity.append_events(array(
    select identity.event(principal_id, zone, 'link_add',
      jsonb_build_object('linkId', link_id, 'provider', provider, 'verified', verified))
    from new_rows
  ));
  return null;
end $$;

create or replace function identity.link_updating() returns trigger language plpgsql as $$
begin
  if new.external_id is null and to_jsonb(new) - 'external_id' = to_jsonb(old) - 'external_id' and identity.is_erased(old.principal_id) then
    return new;
  end if;
  if to_jsonb(new) - 'ended_at' <> to_jsonb(old) - 'ended_at'
     or (old.ended_at is not null and new.ended_at is distinct from old.ended_at) then
    perform identity.refuse('link_only_ends', 'A link can only be ended, once.');
  end if;
  if new.ended_at is not null then
    new.ended_at := coalesce(old.ended_at, identity.now());
  end if;
  return new;
end $$;

create or replace function identity.links_updated() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  events identity.new_event[];
begin
  perform identity.lock_persons(array(select principal_id from new_rows));
  with changed as materialized (
    select o.*, n.ended_at is not null and o.ended_at is null as ends from old_rows o full join new_rows n using (link_id)
  ), freed as (
    delete from identity.claim
    where digest = any (array(select identity.claim_digest('link', provider, external_id) from changed where ends and verified))
  )
  select array_agg(identity.event(principal_id, identity.inner_zone(zone, identity.person_zone(principal_id)), 'link_end',
    jsonb_build_object('linkId', link_id, 'provider', provider)))
  into events from changed where ends;
  perform identity.append_events(events);
  return null;
end $$;

create or replace function identity.bindings_inserted() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform identity.admit_rows(array_agg(principal_id), array_agg(principal_id) filter (where zone = 'external')) from new_rows;
  insert into identity.claim
  select identity.claim_digest('account', service, service_uid), principal_id, zone, null
  from new_rows where status <> 'revoked' order by 1;
  -- Unless a confined caller wrote it, it belongs to the realms that list its service, if any do.
  insert into identity.belonging (principal_id, item_id, realm_key, zone, since)
  select principal_id, binding_id, realm.key, identity.inner_zone(binding.zone, realm.zone), bound_at
  from (select *, coalesce(
          (select array_agg(key) from identity.realm where service = any (services) and (select identity.writer('confined')) is null),
          array[coalesce((select identity.writer('realm')), identity.person_realm(principal_id))]) as realm_keys
        from new_rows offset 0) binding join identity.realm on realm.key = any (realm_keys);
  perform identity.append_events(array(
    select identity.event(principal_id, zone, 'service_bind',
      jsonb_build_object('bindingId', binding_id, 'service', service, 'from', null, 'to', status))
    from new_rows
  ));
  return null;
end $$;

create or replace function identity.binding_writing() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if tg_op = 'UPDATE' and new.service_uid is null and to_jsonb(new) - 'service_uid' = to_jsonb(old) - 'service_uid'
     and identity.is_erased(old.principal_id) then
    return new;
  end if;
  if tg_op = 'UPDATE' and to_jsonb(new) - 'status' <> to_jsonb(old) - 'status' then
    perform identity.refuse('binding_keeps_account', 'Only the status of a binding can change.');
  end if;
  if tg_op = 'UPDATE' and new.status <> old.status then
    new.status_via := nullif(current_setting('identity.via', true), '');
  end if;
  new.revoked_at := case when new.status <> 'revoked' then null when tg_op = 'INSERT' then new.bound_at
                         else coalesce(old.revoked_at, identity.now()) end;
  return new;
end $$;

create or replace function identity.bindings_updated() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  binding record;
  account bytea;
  events identity.new_event[] := '{}';
begin
  perform identity.lock_persons(array(select principal_id from new_rows));
  for binding in
    select o.*, n.status as new_status from old_rows o full join new_rows n using (binding_id) order by n.status <> 'revoked'
  loop
    continue when binding.status = binding.new_status;
    account := identity.claim_digest('account', binding.service, binding.service_uid);
    if binding.new_status = 'revoked' then
      delete from identity.claim where digest = account;
    elsif binding.status = 'revoked' then
      insert into identity.claim values (account, binding.principal_id, binding.zone, null);
    end if;
    events := events || identity.event(binding.principal_id, identity.inner_zone(binding.zone, identity.person_zone(binding.principal_id)),
      'service_bind',
      jsonb_build_object('bindingId', binding.binding_id, 'service', binding.service, 'from', binding.status, 'to', binding.new_status));
  end loop;
  perform identity.append_events(events);
  return null;
end $$;

-- Whether the service's accounts sign people in. The feature that has such a service replaces this.
create or replace function identity.signs_in(service text) returns boolean language sql immutable as $$
  select false
$$;

-- Holds a sync role's insert to the rules that the API applies before it writes.
create or replace function identity.sync_binding_inserting() returns trigger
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
  if identity.signs_in(new.service) then
    perform identity.refuse('service_is_reserved', format('Only an admin binds %s accounts.', new.service));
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
