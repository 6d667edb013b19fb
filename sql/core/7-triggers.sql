-- Puts the triggers on their tables.

-- A statement trigger fires only for the table that the statement names, so each partition needs its own.
create or replace procedure identity.add_trigger(parent text, name text, timing text, action text) language plpgsql as $$
declare
  target regclass;
begin
  for target in
    select ('identity.' || parent)::regclass union select relid from pg_partition_tree(('identity.' || parent)::regclass)
  loop
    execute format('create or replace trigger %I %s on %s %s', name, timing, target, action);
  end loop;
end $$;

create or replace trigger check_update before update on identity.identity_hub
  for each row execute function identity.record_updating();
create or replace trigger check_update before update on identity.identity_external_link
  for each row execute function identity.link_updating();
create or replace trigger check_write before insert or update on identity.service_binding
  for each row execute function identity.binding_writing();

create or replace trigger record_removal after update of former_at on identity.person_name
  for each row when (old.former_at is not null and new.former_at is null) execute function identity.former_name_removed();

create or replace trigger record_insert after insert on identity.distinct_pair
  for each row execute function identity.pair_changed();
create or replace trigger record_delete after delete on identity.distinct_pair
  for each row execute function identity.pair_changed();
create or replace trigger append_only before update or truncate on identity.distinct_pair
  execute function identity.forbid('a mark is added or deleted, with its event');

create or replace trigger fixed_at_creation before update of key, zone, municipality_id on identity.realm
  execute function identity.forbid('the key, zone and municipality of a realm are fixed');
create or replace trigger fixed_at_creation before update of code, internal_only on identity.bond_kind
  execute function identity.forbid('the code of a bond, and whether it is internal-only, are fixed');

create or replace trigger record_services before update of services on identity.realm
  for each row execute function identity.services_changing();
create or replace trigger advance before update on identity.service_change
  for each row when (not old.done) execute function identity.service_change_advancing();
create or replace trigger check_update before update on identity.belonging
  for each row execute function identity.belonging_updating();

create or replace trigger audit after insert or update or delete on identity.api_key
  for each row execute function identity.audit_row('key', 'key_id name scopes clearance realm_keys services source log_reads expires_at');
create or replace trigger audit after insert or update or delete on identity.realm
  for each row execute function identity.audit_row('realm', 'key zone municipality_id services max_bond_code');
create or replace trigger audit after insert or update or delete on identity.bond_kind
  for each row execute function identity.audit_row('bond', 'code strength internal_only');
create or replace trigger audit after insert or update or delete on identity.municipality
  for each row execute function identity.audit_row('municipality', 'id parent_id');
create or replace trigger append_only before update or delete or truncate on identity.audit_entry
  execute function identity.forbid('the audit log is append-only');

do $$
declare
  parent text;
  subject text;
  routine text;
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
  end loop;

  call identity.add_trigger('belonging', 'record_insert', 'after insert',
    'referencing new table as new_rows when (pg_trigger_depth() = 0) execute function identity.belongings_inserted()');
  call identity.add_trigger('belonging', 'never_deleted', 'before delete or truncate', $t$execute function identity.forbid('history is kept')$t$);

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
  -- and make a large import quadratic. The functions that these call inherit the settings.
  foreach routine in array array['append_events', 'lock_persons', 'lock_unchanged', 'apply_changes', 'admit_rows',
    'records_updated', 'links_updated', 'bindings_updated']
  loop
    execute format('alter function identity.%I set enable_seqscan = off set enable_hashjoin = off set enable_mergejoin = off
                    set jit = off set work_mem = ''32MB'' set plan_cache_mode = force_generic_plan', routine);
  end loop;
end $$;

create or replace trigger check_sync before insert on identity.service_binding for each row
  when (not has_table_privilege('identity.service_binding'::regclass, 'insert'))
  execute function identity.sync_binding_inserting();
