-- What keeps the queues of duplicates up. A writer only adds a row, so that none waits for another.

-- For how many transactions a change is remembered. A queue that is further behind reads everyone again.
create or replace function identity.recent_transactions() returns bigint language sql immutable as $$
  select 100000::bigint
$$;

create or replace function identity.note_change() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  own_id bigint := pg_current_xact_id()::text;
  ids uuid[];
begin
  if tg_table_name = 'lineage_event' then
    ids := array(select principal_id from changed union select related_id from changed where related_id is not null);
  elsif tg_table_name = 'person_name' then
    ids := array(select distinct principal_id from changed where former_at is not null);
  else
    ids := array(select distinct principal_id from changed);
  end if;
  insert into identity.recent_change (record_ids) select ids where ids <> '{}';
  if own_id % 1000 = 0 and own_id > identity.recent_transactions() and current_setting('transaction_isolation') = 'read committed' then
    delete from identity.recent_change where ctid = any (array(
      select ctid from identity.recent_change where transaction_id < (own_id - identity.recent_transactions())::text::xid8 for update skip locked));
  end if;
  return null;
end $$;

create or replace trigger note_insert after insert on identity.lineage_event
  referencing new table as changed execute function identity.note_change();
-- These can change without an event.
create or replace trigger note_insert after insert on identity.realm_name
  referencing new table as changed execute function identity.note_change();
create or replace trigger note_update after update on identity.realm_name
  referencing new table as changed execute function identity.note_change();
create or replace trigger note_insert after insert on identity.person_name
  referencing new table as changed execute function identity.note_change();
