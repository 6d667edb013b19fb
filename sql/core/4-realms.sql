-- Vouches, registrations through a realm, and changes to a realm's services.

-- For the rows that the hub adds itself. A link's or a binding's first rows come from its own trigger.
create or replace function identity.belongings_inserted() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform identity.admit_rows(array_agg(principal_id), '{}') from new_rows;
  perform identity.append_events(array(
    select case when item_id = principal_id
      then identity.event(principal_id, identity.inner_zone(zone, identity.person_zone(principal_id)), 'realm_join', jsonb_build_object('realmKey', realm_key))
      else identity.vouch_event('link_vouch', principal_id, item_id, realm_key, zone) end
    from new_rows order by item_id <> principal_id
  ));
  return null;
end $$;

create or replace function identity.vouch_event(event_type text, record_id uuid, id uuid, realm_key text, own_zone text)
returns identity.new_event language plpgsql as $$
declare
  link identity.identity_external_link := (
    select l from identity.identity_external_link l where link_id = id and principal_id = record_id and ended_at is null);
begin
  if link.link_id is null then
    perform identity.refuse('vouch_is_for_link', 'A realm vouches only for a live link of the record.');
  end if;
  return identity.event(record_id, identity.inner_zone(own_zone, link.zone, identity.person_zone(record_id)), event_type,
    jsonb_build_object('linkId', id, 'provider', link.provider, 'realmKey', realm_key));
end $$;

create or replace function identity.belonging_updating() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if to_jsonb(new) - 'until' <> to_jsonb(old) - 'until' or old.until is not null or new.until is null then
    perform identity.refuse('vouch_only_ends', 'A vouch can only be withdrawn, once.');
  end if;
  perform identity.lock_persons(array[old.principal_id]);
  new.until := identity.now();
  perform identity.append_events(array[identity.vouch_event('link_unvouch', old.principal_id, old.item_id, old.realm_key, old.zone)]);
  return new;
end $$;

create or replace function identity.services_changing() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  added text[] := array(select unnest(new.services) except select unnest(old.services) order by 1);
  removed text[] := array(select unnest(old.services) except select unnest(new.services) order by 1);
begin
  new.former_services := old.former_services || coalesce((select jsonb_object_agg(service, identity.now()) from unnest(removed) service), '{}');
  insert into identity.service_change (realm_key, actor, added, removed)
  select new.key, identity.writer('actor'), added, removed where added || removed <> '{}';
  return new;
end $$;

-- When a change to a realm's services moves on over the realm's people, those who may now have an account to be granted
-- or revoked get an event. It moves a batch at a time: one transaction for a large realm would keep them locked for minutes.
create or replace function identity.service_change_advancing() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set plan_cache_mode = force_custom_plan as $$
declare
  events identity.new_event[] := array(
    select identity.event(record.principal_id, record.zone, 'services_change',
      jsonb_build_object('realmKey', old.realm_key, 'added', old.added, 'removed', old.removed))
    from identity.identity_hub record
    where current_realm_key = old.realm_key and status = 'active' and (created_at, principal_id) > (old.last_created_at, old.last_id)
      and (new.done or (created_at, principal_id) <= (new.last_created_at, new.last_id)) and (old.added <> '{}' or exists (
        select from identity.principal member, lateral (select * from identity.service_binding where principal_id = member.principal_id offset 0) b
        where member.canonical_id = record.principal_id and b.service = any (old.removed) and b.status <> 'revoked' offset 0))
    order by created_at, principal_id);
begin
  perform identity.lock_persons(array(select principal_id from unnest(events)));
  perform identity.act_as(jsonb_build_object('actor', old.actor, 'realm', old.realm_key));
  perform identity.append_events(events);
  return new;
end $$;
