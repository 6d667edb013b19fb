-- Notes whom each transaction changes, for src/core/read/changes.ts. A writer only adds a row, so that none waits for another.

-- For how many transactions a change is remembered. A follower that is further behind starts again.
create or replace function identity.recent_transactions() returns bigint language sql immutable as $$
  select 100000::bigint
$$;

-- `ids` are records, or whatever else a feature's readers follow.
create or replace function identity.note_changed(ids uuid[]) returns void language plpgsql as $$
declare
  own_id bigint := pg_current_xact_id()::text;
begin
  insert into identity.recent_change (record_ids) select ids where ids <> '{}';
  if own_id % 1000 = 0 and own_id > identity.recent_transactions() and current_setting('transaction_isolation') = 'read committed' then
    delete from identity.recent_change where ctid = any (array(
      select ctid from identity.recent_change where transaction_id < (own_id - identity.recent_transactions())::text::xid8 for update skip locked));
  end if;
end $$;

create or replace function identity.note_change() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if tg_table_name = 'lineage_event' then
    perform identity.note_changed(array(select principal_id from changed union select related_id from changed where related_id is not null));
  elsif tg_table_name = 'person_name' then
    perform identity.note_changed(array(select distinct principal_id from changed where former_at is not null));
  else
    perform identity.note_changed(array(select distinct principal_id from changed));
  end if;
  return null;
end $$;

-- For a table that can change without an event. `routine` reads the rows as `changed`.
create or replace procedure identity.note_changes_of(parent text, routine text default 'note_change') language plpgsql as $$
begin
  call identity.add_trigger(parent, 'note_insert', 'after insert', format('referencing new table as changed execute function identity.%s()', routine));
  call identity.add_trigger(parent, 'note_update', 'after update', format('referencing new table as changed execute function identity.%s()', routine));
  call identity.add_trigger(parent, 'note_delete', 'after delete', format('referencing old table as changed execute function identity.%s()', routine));
end $$;

create or replace trigger note_insert after insert on identity.lineage_event
  referencing new table as changed execute function identity.note_change();
create or replace trigger note_insert after insert on identity.person_name
  referencing new table as changed execute function identity.note_change();
call identity.note_changes_of('realm_name');

-- A moment is three words: the table's file, which differs after a restore; when the server started; and a snapshot.
-- Gives null if nothing has happened since, and else the new moment with up to `most` ids, which are null if they cannot be told.
create or replace function identity.changes_since(since text, most integer) returns json language plpgsql stable as $$
declare
  snapshot pg_snapshot := pg_current_snapshot();
  moment text := concat_ws(' ', pg_relation_filenode('identity.recent_change'), extract(epoch from pg_postmaster_start_time()), snapshot);
  was pg_snapshot;
  ids json;
begin
  if moment = since and not pg_is_in_recovery() then
    return null;
  end if;
  was := split_part(since, ' ', 3);
  if split_part(since, ' ', 1) = split_part(moment, ' ', 1) and pg_snapshot_xmax(was) <= pg_snapshot_xmax(snapshot) and not pg_is_in_recovery()
    and not exists (select from (select pg_snapshot_xip(was) union all select pg_snapshot_xmax(was)) unseen (id)
      where (id = pg_snapshot_xmax(was) or pg_visible_in_snapshot(id, snapshot))
        and pg_snapshot_xmax(snapshot)::text::bigint - id::text::bigint >= identity.recent_transactions())
  then
    ids := to_json(array(
      select array[id, (select canonical_id from identity.principal where principal_id = id)] from (
        select record_ids from identity.recent_change where transaction_id >= pg_snapshot_xmax(was) and transaction_id < pg_snapshot_xmax(snapshot)
        union all select record_ids from identity.recent_change where transaction_id = any (array(select pg_snapshot_xip(was)))
      ) changed, unnest(record_ids) id limit most));
  end if;
  return json_build_object('until', moment, 'ids', ids);
end $$;
