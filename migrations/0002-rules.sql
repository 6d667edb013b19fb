-- The promises that hold against any DML. Triggers write every event, so no change can go without one.
--
-- They are statement triggers over transition tables, for two reasons: a row that moves between partitions
-- fires no AFTER UPDATE row trigger, and a bulk insert is then recorded in bulk.

create function identity.refuse(rule text, message text) returns void language plpgsql as $$
begin
  raise check_violation using message = message, constraint = rule;
end $$;

create function identity.forbid() returns trigger language plpgsql as $$
begin
  perform identity.refuse(tg_name, format('%s is not allowed on %s: %s', tg_op, tg_table_name, tg_argv[0]));
  return null;
end $$;

-- A statement trigger fires only for the table that the statement names, so each partition needs its own.
create procedure identity.add_trigger(parent text, name text, timing text, action text) language plpgsql as $$
declare
  target regclass;
begin
  for target in
    select ('identity.' || parent)::regclass union select relid from pg_partition_tree(('identity.' || parent)::regclass)
  loop
    execute format('create trigger %I %s on %s %s', name, timing, target, action);
  end loop;
end $$;

---------------------------------------------------------------------------------------------------- Lineage

create type identity.new_event as (principal_id uuid, zone text, event_type text, payload jsonb, related_id uuid);

create function identity.event_text(
  event_id uuid, principal_id uuid, seq integer, zone text, event_type text,
  at timestamptz, actor text, related_id uuid, payload jsonb
) returns text language sql stable as $$
  select jsonb_build_array(
    event_id, principal_id, seq, zone, event_type, (extract(epoch from at) * 1000000)::bigint, actor, related_id, payload
  )::text
$$;

create function identity.chain_step(previous bytea, head bytea, event text) returns bytea language sql stable as $$
  select sha256(coalesce(previous, head) || convert_to(event, 'UTF8'))
$$;

-- As a window function: each event's hash, starting from the head of its record's chain.
create aggregate identity.chain(bytea, text) (sfunc = identity.chain_step, stype = bytea);

-- Locks the persons that these records belong to, in one order. Every change to a person starts here.
create function identity.lock_persons(ids uuid[]) returns void language plpgsql as $$
declare
  canonical_ids uuid[] := array(select distinct canonical_id from identity.principal where principal_id = any (ids) order by 1);
begin
  -- It stops at a row that was merged away during the wait. Holding that one while waiting for the next would
  -- deadlock with whoever now holds its person. `offset 0` keeps the test outside the locking.
  perform from (
    select * from identity.principal where principal_id = any (canonical_ids) order by principal_id offset 0 for no key update
  ) locked where canonical_id <> principal_id limit 1;
  if found or canonical_ids <> array(select distinct canonical_id from identity.principal where principal_id = any (ids) order by 1) then
    raise serialization_failure using message = 'A merge or unmerge came in between. Try again.';
  end if;
end $$;

create function identity.person_zone(id uuid) returns text language plpgsql stable as $$
begin
  return (select canonical.zone from identity.principal record
          join identity.principal canonical on canonical.principal_id = record.canonical_id
          where record.principal_id = id);
end $$;

create function identity.is_erased(id uuid) returns boolean language plpgsql stable as $$
begin
  return exists (select from identity.identity_hub where principal_id = id and erased_at is not null);
end $$;

-- The record that this one was merged into at that instant, if any.
create function identity.parent_at(id uuid, instant timestamptz) returns uuid language plpgsql stable as $$
begin
  return (select case event_type when 'merge' then related_id end from identity.lineage_event
          where principal_id = id and event_type in ('merge', 'unmerge') and at <= instant order by seq desc limit 1);
end $$;

-- The caller holds the persons' locks. A role that may register people may also say who acts and why,
-- in the settings identity.actor and identity.reason; any other role acts in its own name, now.
create function identity.append_events(events identity.new_event[]) returns void language plpgsql as $$
declare
  acting_role text := coalesce(nullif(current_setting('role'), 'none'), session_user);
  trusted boolean := has_table_privilege(acting_role, 'identity.identity_hub', 'insert');
  who text := coalesce(case when trusted then nullif(current_setting('identity.actor', true), '') end, acting_role);
  why text := case when trusted then nullif(current_setting('identity.reason', true), '') end;
  instant timestamptz := case when trusted then identity.now() else date_trunc('milliseconds', clock_timestamp()) end;
begin
  with drawn as materialized (
    select e.*, gen_random_uuid() as event_id, nextval('identity.event_no') as event_no from unnest(events) e
  ), numbered as (
    select e.*, p.chain_head,
           p.chain_length + (row_number() over (partition by e.principal_id order by e.event_no))::integer as seq
    from drawn e join identity.principal p using (principal_id)
  ), written as (
    insert into identity.lineage_event
      (principal_id, seq, zone, event_id, event_no, event_type, at, actor, related_id, payload, hash)
    select principal_id, seq, zone, event_id, event_no, event_type, instant, who, related_id, payload,
           identity.chain(
             chain_head,
             identity.event_text(event_id, principal_id, seq, zone, event_type, instant, who, related_id, payload)
           ) over (partition by principal_id order by event_no)
    from numbered
    returning principal_id, seq, zone, event_id, event_no, event_type, hash
  ), queued as (
    insert into identity.feed_queue select event_no, event_id, principal_id, seq, zone from written
  ), reasons as (
    insert into identity.lineage_reason (principal_id, seq, zone, reason)
    select principal_id, seq, zone, why from written
    where why is not null and event_type not in ('departed', 'arrived')
  )
  update identity.principal p
  set chain_length = last.seq, chain_head = last.hash,
      has_internal_links = has_internal_links or last.links_internal, has_external_links = has_external_links or last.links_external
  from (
    select distinct on (principal_id) principal_id, seq, hash,
           bool_or(event_type = 'link_add' and zone = 'internal') over record as links_internal,
           bool_or(event_type = 'link_add' and zone = 'external') over record as links_external
    from written window record as (partition by principal_id) order by principal_id, seq desc
  ) last
  where p.principal_id = last.principal_id;
end $$;

create function identity.append_event(id uuid, zone text, event_type text, payload jsonb, related_id uuid default null)
returns void language sql as $$
  select identity.append_events(array[(id, zone, event_type, payload, related_id)::identity.new_event])
$$;

-- Gives committed events their positions, and says whether more are waiting. Only readers take this lock.
-- An event that commits late gets a late position. One person's stay in order, as their writers take turns.
create function identity.publish_feed() returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  at_once constant integer := 10000;
  moved_count integer;
begin
  if not exists (select from identity.feed_queue) then
    return false;
  end if;
  perform pg_advisory_xact_lock(hashtext('identity.feed'));
  with moved as (
    delete from identity.feed_queue
    where event_no = any (array(select event_no from identity.feed_queue order by event_no limit at_once))
    returning *
  )
  insert into identity.feed
  select (select coalesce(max(position), 0) from identity.feed) + row_number() over (order by event_no),
         event_id, principal_id, seq, zone
  from moved;
  get diagnostics moved_count = row_count;
  return moved_count = at_once;
end $$;

-- Whatever touches the internal zone is internal.
create function identity.inner_zone(variadic zones text[]) returns text language sql immutable as $$
  select case when 'internal' = any (zones) then 'internal' else 'external' end
$$;

---------------------------------------------------------------------------------------------------- Records

create function identity.check_bond(bond_code text, zone text) returns void language sql as $$
  select identity.refuse('bond_fits_zone', 'An internal-only bond cannot be held in the external zone.')
  from identity.bond_kind where code = bond_code and internal_only and zone = 'external'
$$;

create function identity.records_inserted() returns trigger language plpgsql as $$
begin
  if exists (select from new_rows where status = 'merged' or erased_at is not null) then
    perform identity.refuse('born_unmerged', 'A record cannot begin as merged or erased.');
  end if;
  perform identity.check_bond(bond_code, zone) from (select distinct bond_code, zone from new_rows) kinds;
  insert into identity.principal (principal_id, canonical_id, zone) select principal_id, principal_id, zone from new_rows;
  perform identity.append_events(array(
    select (principal_id, zone, 'origin',
            jsonb_build_object('realmKey', current_realm_key, 'bondCode', bond_code, 'status', status),
            null)::identity.new_event
    from new_rows
  ));
  return null;
end $$;

-- Freezes what never changes, and fills in the columns that follow from the others.
create function identity.record_updating() returns trigger language plpgsql as $$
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

create function identity.record_merged(id uuid, own_zone text, target_id uuid) returns void language plpgsql as $$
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
  perform identity.append_event(id, target.zone, 'merge', jsonb_build_object('canonicalId', target_id, 'mergedId', id), target_id);
  if own_zone <> target.zone then
    perform identity.append_event(id, 'external', 'departed', '{}');
  end if;
end $$;

create function identity.record_unmerged(id uuid, own_zone text, parent_id uuid, own_status text) returns void language plpgsql as $$
declare
  former_id uuid := (select canonical_id from identity.principal where principal_id = id);
  former_zone text := identity.person_zone(id);
  parent_zone text := (select zone from identity.principal where principal_id = parent_id);
begin
  with recursive tree as materialized (
    select principal_id, h.merged_into_id from identity.principal p join identity.identity_hub h using (principal_id, zone)
    where p.canonical_id = former_id
  ), leaving as (
    select id as principal_id
    union
    select tree.principal_id from tree join leaving on tree.merged_into_id = leaving.principal_id
  )
  update identity.principal set canonical_id = id where principal_id = any (array(select principal_id from leaving));

  perform identity.append_event(id, identity.inner_zone(own_zone, parent_zone, former_zone), 'unmerge',
    jsonb_build_object('canonicalId', former_id, 'mergedId', id, 'status', own_status), parent_id);
  if own_zone = 'external' and former_zone = 'internal' then
    perform identity.append_event(id, 'external', 'arrived', '{}');
  elsif own_zone = 'internal' and former_zone = 'external' then
    perform identity.append_event(principal_id, 'external', 'departed', '{}')
    from identity.principal where canonical_id = id and zone = 'external';
  end if;
end $$;

create function identity.records_updated() returns trigger language plpgsql as $$
declare
  change record;
  person_zone text;
begin
  perform identity.lock_persons(array(select principal_id from new_rows union select merged_into_id from new_rows));
  for change in
    select n.*, o.zone as old_zone, o.status as old_status, o.bond_code as old_bond, o.current_realm_key as old_realm,
           o.merged_into_id as old_parent, o.erased_at as old_erased_at,
           (n.display_name, n.name_reading) is distinct from (o.display_name, o.name_reading) as renamed
    from new_rows n join old_rows o using (principal_id)
    order by n.status = 'merged', principal_id
  loop
    perform identity.check_bond(change.bond_code, change.zone);
    if change.current_realm_key <> change.old_realm then
      update identity.principal set zone = change.zone where principal_id = change.principal_id;
      perform identity.append_event(change.principal_id, identity.inner_zone(change.zone, change.old_zone), 'realm_move',
        jsonb_build_object('from', change.old_realm, 'to', change.current_realm_key));
      if change.zone <> change.old_zone then
        perform identity.append_event(change.principal_id, 'external',
          case change.zone when 'internal' then 'departed' else 'arrived' end, '{}');
      end if;
    end if;

    person_zone := identity.inner_zone(change.zone, change.old_zone, identity.person_zone(change.principal_id));
    if change.bond_code <> change.old_bond then
      perform identity.append_event(change.principal_id, person_zone, 'bond_change',
        jsonb_build_object('from', change.old_bond, 'to', change.bond_code));
    end if;
    if change.erased_at is not null and change.old_erased_at is null then
      perform identity.append_event(change.principal_id, person_zone, 'erase', '{}');
    elsif change.renamed then
      perform identity.append_event(change.principal_id, person_zone, 'profile_change', '{}');
    end if;

    if change.status = change.old_status then
      continue;
    elsif change.status = 'merged' then
      perform identity.record_merged(change.principal_id, change.zone, change.merged_into_id);
    elsif change.old_status = 'merged' then
      perform identity.record_unmerged(change.principal_id, change.zone, change.old_parent, change.status);
    else
      perform identity.append_event(change.principal_id, person_zone, 'status_change',
        jsonb_build_object('from', change.old_status, 'to', change.status));
    end if;
  end loop;
  return null;
end $$;

create function identity.pair_inserted() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform identity.lock_persons(array[new.first_id, new.second_id]);
  perform identity.append_event(new.first_id,
    identity.inner_zone(variadic array(
      select unnest(array[zone, identity.person_zone(principal_id)]) from identity.principal
      where principal_id in (new.first_id, new.second_id))),
    'mark_distinct', jsonb_build_object('firstId', new.first_id, 'secondId', new.second_id), new.second_id);
  return null;
end $$;

---------------------------------------------------------------------------------------------------- Links and bindings

-- Locks the holders of new links or bindings, and keeps an internal person's rows out of the external zone.
create function identity.admit_rows(holder_ids uuid[], external_holder_ids uuid[]) returns void language plpgsql as $$
begin
  perform identity.lock_persons(holder_ids);
  if exists (select from identity.identity_hub where principal_id = any (holder_ids) and erased_at is not null) then
    perform identity.refuse('erased_is_final', 'An erased person cannot change.');
  end if;
  if exists (select from unnest(external_holder_ids) id where identity.person_zone(id) = 'internal') then
    perform identity.refuse('row_fits_zone', 'A row of an internal person belongs in the internal zone.');
  end if;
end $$;

create function identity.links_inserted() returns trigger language plpgsql as $$
begin
  if exists (select from new_rows where ended_at is not null) then
    perform identity.refuse('born_live', 'A link cannot begin as ended.');
  end if;
  perform identity.admit_rows(array_agg(principal_id), array_agg(principal_id) filter (where zone = 'external')) from new_rows;
  insert into identity.claim
  select identity.claim_digest('link', provider, external_id), principal_id, zone, clearance
  from new_rows where verified order by 1;
  perform identity.append_events(array(
    select (principal_id, zone, 'link_add',
            jsonb_build_object('linkId', link_id, 'provider', provider, 'verified', verified), null)::identity.new_event
    from new_rows
  ));
  return null;
end $$;

create function identity.link_updating() returns trigger language plpgsql as $$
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

create function identity.links_updated() returns trigger language plpgsql as $$
declare
  link record;
begin
  perform identity.lock_persons(array(select principal_id from new_rows));
  for link in
    select o.* from old_rows o join new_rows n using (link_id) where o.ended_at is null and n.ended_at is not null
  loop
    delete from identity.claim where link.verified and digest = identity.claim_digest('link', link.provider, link.external_id);
    perform identity.append_event(link.principal_id, identity.inner_zone(link.zone, identity.person_zone(link.principal_id)),
      'link_end', jsonb_build_object('linkId', link.link_id, 'provider', link.provider));
  end loop;
  return null;
end $$;

create function identity.bindings_inserted() returns trigger language plpgsql as $$
begin
  perform identity.admit_rows(array_agg(principal_id), array_agg(principal_id) filter (where zone = 'external')) from new_rows;
  insert into identity.claim
  select identity.claim_digest('account', service, service_uid), principal_id, zone, null
  from new_rows where status <> 'revoked' order by 1;
  perform identity.append_events(array(
    select (principal_id, zone, 'service_bind',
            jsonb_build_object('bindingId', binding_id, 'service', service, 'from', null, 'to', status), null)::identity.new_event
    from new_rows
  ));
  return null;
end $$;

create function identity.binding_writing() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if tg_op = 'UPDATE' and new.service_uid is null and to_jsonb(new) - 'service_uid' = to_jsonb(old) - 'service_uid'
     and identity.is_erased(old.principal_id) then
    return new;
  end if;
  if tg_op = 'UPDATE' and to_jsonb(new) - 'status' <> to_jsonb(old) - 'status' then
    perform identity.refuse('binding_keeps_account', 'Only the status of a binding can change.');
  end if;
  new.revoked_at := case when new.status <> 'revoked' then null when tg_op = 'INSERT' then new.bound_at
                         else coalesce(old.revoked_at, identity.now()) end;
  return new;
end $$;

create function identity.bindings_updated() returns trigger language plpgsql as $$
declare
  binding record;
  account bytea;
begin
  perform identity.lock_persons(array(select principal_id from new_rows));
  for binding in
    select o.*, n.status as new_status from old_rows o join new_rows n using (binding_id) where o.status <> n.status
  loop
    account := identity.claim_digest('account', binding.service, binding.service_uid);
    if binding.new_status = 'revoked' then
      delete from identity.claim where digest = account;
    elsif binding.status = 'revoked' then
      insert into identity.claim values (account, binding.principal_id, binding.zone, null);
    end if;
    perform identity.append_event(binding.principal_id, identity.inner_zone(binding.zone, identity.person_zone(binding.principal_id)),
      'service_bind',
      jsonb_build_object('bindingId', binding.binding_id, 'service', binding.service, 'from', binding.status, 'to', binding.new_status));
  end loop;
  return null;
end $$;

---------------------------------------------------------------------------------------------------- Erasure

-- Removes all that names the person or follows from their names and identifiers. The app role can delete nothing
-- else. `subjects` are those of the person's tokens, and `why` is kept as the reason of the erasure alone.
create function identity.erase_person(id uuid, subjects text[], why text) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  ids uuid[];
begin
  perform identity.lock_persons(array[id]);
  ids := array(select member.principal_id from identity.principal asked join identity.principal member using (canonical_id)
               where asked.principal_id = id);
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
  delete from identity.idempotency_key where principal_id = any (ids);
  delete from identity.import_row where principal_id = any (ids);
  delete from identity.token_actor where subject = any (subjects);

  perform set_config('identity.reason', coalesce(why, ''), true);
  update identity.identity_hub
  set display_name = null, name_reading = null, name_key = null, reading_key = null, erased_at = identity.now()
  where principal_id = any (ids) and erased_at is null;
  update identity.service_binding set service_uid = null where principal_id = any (ids);
  update identity.identity_external_link set external_id = null where principal_id = any (ids);
end $$;

---------------------------------------------------------------------------------------------------- Wiring

create trigger check_update before update on identity.identity_hub
  for each row execute function identity.record_updating();
create trigger check_update before update on identity.identity_external_link
  for each row execute function identity.link_updating();
create trigger check_write before insert or update on identity.service_binding
  for each row execute function identity.binding_writing();

create trigger record_insert after insert on identity.distinct_pair
  for each row execute function identity.pair_inserted();
create trigger append_only before update or delete or truncate on identity.distinct_pair
  execute function identity.forbid('a pair stays distinct');

create trigger fixed_at_creation before update of key, zone, municipality_id on identity.realm
  execute function identity.forbid('the key, zone and municipality of a realm are fixed');
create trigger fixed_at_creation before update of code, internal_only on identity.bond_kind
  execute function identity.forbid('the code of a bond, and whether it is internal-only, are fixed');

do $$
declare
  parent text;
  subject text;
  routine regproc;
begin
  for parent, subject in
    values ('identity_hub', 'records'), ('identity_external_link', 'links'), ('service_binding', 'bindings')
  loop
    call identity.add_trigger(parent, 'record_insert', 'after insert',
      format('referencing new table as new_rows execute function identity.%s_inserted()', subject));
    call identity.add_trigger(parent, 'record_update', 'after update',
      format('referencing old table as old_rows new table as new_rows execute function identity.%s_updated()', subject));
    call identity.add_trigger(parent, 'never_deleted', 'before delete or truncate',
      $t$execute function identity.forbid('history is kept')$t$);
    execute format('alter function identity.%s_inserted security definer set search_path = pg_catalog, pg_temp', subject);
    execute format('alter function identity.%s_updated security definer set search_path = pg_catalog, pg_temp', subject);
  end loop;

  call identity.add_trigger('lineage_event', 'append_only', 'before update or delete or truncate',
    $t$execute function identity.forbid('lineage is append-only')$t$);
  call identity.add_trigger('feed', 'append_only', 'before update or delete or truncate',
    $t$execute function identity.forbid('a position in the feed never changes')$t$);
  call identity.add_trigger('token_actor', 'append_only', 'before update',
    $t$execute function identity.forbid('a subject can be erased, not rewritten')$t$);
  call identity.add_trigger('lineage_reason', 'append_only', 'before update',
    $t$execute function identity.forbid('a reason can be erased, not rewritten')$t$);
  foreach parent in array array['lineage_event', 'lineage_reason', 'principal', 'claim'] loop
    call identity.add_trigger(parent, 'kept_by_triggers',
      case when parent like 'lineage%' then 'before insert' else 'before insert or update or delete or truncate' end,
      $t$when (pg_trigger_depth() = 0) execute function identity.forbid('the database keeps this table itself')$t$);
  end loop;

  -- A plan is cached for the session. One made while a table was nearly empty would scan it for ever after,
  -- and make a large import quadratic.
  foreach routine in array array['identity.append_events', 'identity.lock_persons', 'identity.admit_rows', 'identity.record_merged']::regproc[] loop
    execute format('alter function %s set enable_seqscan = off set enable_hashjoin = off set enable_mergejoin = off
                    set jit = off set plan_cache_mode = force_generic_plan', routine);
  end loop;
end $$;

alter function identity.lock_persons security definer set search_path = pg_catalog, pg_temp;
