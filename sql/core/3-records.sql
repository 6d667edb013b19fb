-- The promises about records that hold against any DML. Triggers write every event, so no change can go without one.
--
-- They are statement triggers over transition tables, for two reasons: a row that moves between partitions
-- fires no AFTER UPDATE row trigger, and a bulk write is then recorded in bulk. Old and new rows meet in a full join,
-- which cannot be a nested loop: a plan that was cached for one row would be quadratic for thousands.

create or replace function identity.check_bond(bond_code text, zone text) returns void language sql as $$
  select identity.refuse('bond_fits_zone', 'An internal-only bond cannot be held in the external zone.')
  from identity.bond_kind where code = bond_code and internal_only and zone = 'external'
$$;

create or replace function identity.records_inserted() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if exists (select from new_rows where status = 'merged' or erased_at is not null) then
    perform identity.refuse('born_unmerged', 'A record cannot begin as merged or erased.');
  end if;
  perform identity.check_bond(bond_code, zone) from (select distinct bond_code, zone from new_rows) kinds;
  insert into identity.principal (principal_id, canonical_id, zone, known_to)
  select principal_id, principal_id, zone, array[current_realm_key] from new_rows;
  insert into identity.head_count select zone, current_realm_key, bond_code, status, count(*) from new_rows group by 1, 2, 3, 4;
  perform identity.append_events(array(
    select identity.event(principal_id, zone, 'origin',
      jsonb_build_object('realmKey', current_realm_key, 'bondCode', bond_code, 'status', status))
    from new_rows
  ));
  return null;
end $$;

-- Freezes what never changes, and fills in the columns that follow from the others.
create or replace function identity.record_updating() returns trigger language plpgsql as $$
begin
  if (new.principal_id, new.created_at, new.origin_municipality_id, new.origin_realm_key, new.origin_issuer, new.origin_ref, new.origin_at)
     is distinct from
     (old.principal_id, old.created_at, old.origin_municipality_id, old.origin_realm_key, old.origin_issuer, old.origin_ref, old.origin_at)
  then
    perform identity.refuse('origin_is_immutable', 'An origin never changes.');
  end if;
  if old.erased_at is not null and to_jsonb(new) <> to_jsonb(old) then
    perform identity.refuse('erased_is_final', 'An erased person cannot change.');
  end if;
  if 'merged' in (old.status, new.status) and (
    (new.current_realm_key, new.bond_code) <> (old.current_realm_key, old.bond_code) or new.merged_into_id <> old.merged_into_id
  ) then
    perform identity.refuse('merged_is_frozen', 'A merged record keeps its realm, bond and place. Change the canonical record.');
  end if;

  select zone, municipality_id into new.zone, new.current_municipality_id
  from identity.realm where key = new.current_realm_key;
  if not found then
    perform identity.refuse('realm_exists', 'There is no such realm.');
  end if;
  new.bond_at := case when new.bond_code = old.bond_code then old.bond_at else identity.now() end;
  new.status_via := case when new.status in (old.status, old.status_before_merge, 'merged') then old.status_via
                         else nullif(current_setting('identity.via', true), '') end;
  if new.erased_at is not null then
    new.erased_at := coalesce(old.erased_at, identity.now());
  end if;
  if new.status <> 'merged' then
    new.merged_at := null;
    new.status_before_merge := null;
  elsif old.status <> 'merged' then
    new.merged_at := identity.now();
    new.status_before_merge := old.status;
  else
    new.merged_at := old.merged_at;
    new.status_before_merge := old.status_before_merge;
  end if;
  return new;
end $$;

-- Points the merged record's person at the target, and gives the events.
create or replace function identity.record_merged(id uuid, own_zone text, target_id uuid)
returns identity.new_event[] language plpgsql as $$
declare
  target identity.principal := (select p from identity.principal p where principal_id = target_id);
begin
  if target_id = id or target.canonical_id <> target_id then
    perform identity.refuse('no_merge_cycle', 'A record merges into another canonical record.');
  end if;
  if identity.is_erased(target_id) then
    perform identity.refuse('erased_is_final', 'An erased person cannot change.');
  end if;
  if own_zone = 'internal' and target.zone = 'external' then
    perform identity.refuse('merge_keeps_internal', 'Across zones the internal record is canonical.');
  end if;
  update identity.principal set canonical_id = target_id where canonical_id = id;
  return identity.event(id, target.zone, 'merge', jsonb_build_object('canonicalId', target_id, 'mergedId', id), target_id)
    || array(select identity.event(id, 'external', 'departed') where own_zone <> target.zone);
end $$;

-- Points the leaving record, and all that was merged into it, at that record again, and gives the events.
create or replace function identity.record_unmerged(id uuid, own_zone text, parent_id uuid, own_status text)
returns identity.new_event[] language plpgsql as $$
declare
  former_id uuid := (select canonical_id from identity.principal where principal_id = id);
  former_zone text := identity.person_zone(id);
  parent_zone text := (select zone from identity.principal where principal_id = parent_id);
begin
  with recursive tree as materialized (
    select principal_id, (select merged_into_id from identity.identity_hub where principal_id = p.principal_id)
    from identity.principal p where canonical_id = former_id
  ), leaving as (
    select id as principal_id
    union
    select tree.principal_id from tree join leaving on tree.merged_into_id = leaving.principal_id
  )
  update identity.principal set canonical_id = id where principal_id = any (array(select principal_id from leaving));

  return identity.event(id, identity.inner_zone(own_zone, parent_zone, former_zone), 'unmerge',
      jsonb_build_object('canonicalId', former_id, 'mergedId', id, 'status', own_status), parent_id)
    || array(select identity.event(id, 'external', 'arrived') where own_zone = 'external' and former_zone = 'internal')
    || array(select identity.event(principal_id, 'external', 'departed') from identity.principal
             where own_zone = 'internal' and former_zone = 'external' and canonical_id = id and zone = 'external');
end $$;

create or replace function identity.records_updated() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  -- Any other column is part of the profile, so a new one gets its event with no more said.
  not_profile constant text[] := '{zone,status,status_via,status_before_merge,merged_into_id,merged_at,erased_at,
    current_realm_key,current_municipality_id,bond_code,bond_at,name_key,reading_key}';
  change record;
  id uuid;
  person_zone text;
  events identity.new_event[] := '{}';
begin
  perform identity.lock_persons(array(select principal_id from new_rows union select merged_into_id from new_rows));
  perform identity.check_bond(bond_code, zone) from (select distinct bond_code, zone from new_rows) kinds;
  insert into identity.head_count
  select zone, current_realm_key, bond_code, status, sum(step) from (select *, 1 as step from new_rows union all select *, -1 from old_rows) steps
  group by 1, 2, 3, 4 having sum(step) <> 0;
  for change in
    select n.*, o.zone as old_zone, o.status as old_status, o.bond_code as old_bond, o.current_realm_key as old_realm,
           o.merged_into_id as old_parent, o.erased_at as old_erased_at,
           to_jsonb(n) - not_profile <> to_jsonb(o) - not_profile as has_new_profile
    from new_rows n full join old_rows o using (principal_id)
    order by n.status = 'merged', o.status <> 'merged', n.principal_id
  loop
    id := change.principal_id;
    if change.current_realm_key <> change.old_realm then
      events := events || identity.event(id, identity.inner_zone(change.zone, change.old_zone), 'realm_move',
        jsonb_build_object('from', change.old_realm, 'to', change.current_realm_key));
    end if;
    if change.zone <> change.old_zone then
      update identity.principal set zone = change.zone where principal_id = id;
      events := events || identity.event(id, 'external', case change.zone when 'internal' then 'departed' else 'arrived' end);
    end if;

    person_zone := identity.inner_zone(change.zone, change.old_zone, case when change.old_status = 'merged' then identity.person_zone(id) end);
    if change.bond_code <> change.old_bond then
      events := events || identity.event(id, person_zone, 'bond_change', jsonb_build_object('from', change.old_bond, 'to', change.bond_code));
    end if;
    if change.erased_at is not null and change.old_erased_at is null then
      events := events || identity.event(id, person_zone, 'erase');
    elsif change.has_new_profile then
      events := events || identity.event(id, person_zone, 'profile_change');
    end if;

    if change.status = change.old_status then
      continue;
    elsif change.status = 'merged' then
      events := events || identity.record_merged(id, change.zone, change.merged_into_id);
    elsif change.old_status = 'merged' then
      events := events || identity.record_unmerged(id, change.zone, change.old_parent, change.status);
    else
      events := events || identity.event(id, person_zone, 'status_change', jsonb_build_object('from', change.old_status, 'to', change.status));
    end if;
  end loop;
  perform identity.append_events(events);
  return null;
end $$;

create or replace function identity.pair_changed() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  pair identity.distinct_pair := case tg_op when 'INSERT' then new else old end;
begin
  perform identity.lock_persons(array[pair.first_id, pair.second_id]);
  perform identity.append_events(array[identity.event(pair.first_id,
    identity.inner_zone(variadic array(
      select unnest(array[zone, identity.person_zone(principal_id)]) from identity.principal
      where principal_id in (pair.first_id, pair.second_id))),
    case tg_op when 'INSERT' then 'mark_distinct' else 'unmark_distinct' end,
    jsonb_build_object('firstId', pair.first_id, 'secondId', pair.second_id), pair.second_id)]);
  return null;
end $$;

create or replace function identity.former_name_removed() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform identity.lock_persons(array[new.principal_id]);
  perform identity.append_events(array[
    identity.event(new.principal_id, identity.inner_zone(new.zone, identity.person_zone(new.principal_id)), 'profile_change')]);
  return null;
end $$;
