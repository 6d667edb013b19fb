-- The audit log: one hash chain of the acts that are nobody's event.

-- The chain's lock is held to the end of the transaction, so a long one should come here last.
create or replace function identity.audit(type text, payload jsonb) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
declare
  last identity.audit_entry;
  entry identity.audit_entry;
begin
  perform pg_advisory_xact_lock(hashtext('identity.audit'));
  select * into last from identity.audit_entry order by seq desc limit 1;
  entry := row(coalesce(last.seq, 0) + 1, gen_random_uuid(), type, date_trunc('milliseconds', clock_timestamp()),
    identity.writer('actor'), identity.writer('acting_user'), payload, '');
  entry.hash := sha256(coalesce(last.hash, '') || convert_to(jsonb_build_array(entry.seq, entry.entry_id, entry.type,
    (extract(epoch from entry.at) * 1000000)::bigint, entry.actor, entry.acting_user, entry.payload)::text, 'UTF8'));
  insert into identity.audit_entry select entry.*;
end $$;

-- Each act has a `writer`, a `type` and a `payload`.
create or replace function identity.audit_acts(acts jsonb) returns void language plpgsql as $$
declare
  act jsonb;
begin
  -- First, because act_as may wait for a row that someone who waits for this lock has written.
  for act in select jsonb_array_elements(acts) loop
    perform identity.act_as(act -> 'writer');
  end loop;
  for act in select jsonb_array_elements(acts) loop
    perform identity.act_as(act -> 'writer');
    perform identity.audit(act ->> 'type', act -> 'payload');
  end loop;
end $$;

-- A trigger, so that a change made in psql is in the log too. Its arguments are a noun, and the columns that are ids or codes.
create or replace function identity.audit_row() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  counters constant text[] := '{last_used_on,uses}';
  was jsonb := to_jsonb(old) - counters;
  is_now jsonb := to_jsonb(new) - counters;
begin
  if was is distinct from is_now then
    perform identity.audit(
      tg_argv[0] || case when was is null then '_create' when is_now is null then '_delete'
                         when was -> 'revoked_at' <> is_now -> 'revoked_at' then '_revoke'
                         when was -> 'digest' <> is_now -> 'digest' then '_rotate' else '_change' end,
      (select jsonb_object_agg(left(key, 1) || substr(replace(initcap(key), '_', ''), 2), value)
       from jsonb_each(coalesce(is_now, was)) where key = any (string_to_array(tg_argv[1], ' '))));
  end if;
  return null;
end $$;
