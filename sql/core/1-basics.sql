-- The current definition of every function, trigger and grant is in sql/: the core's here, and each feature's in a file
-- of its name. `migrate` applies them all again, in that order. A function that runs with its owner's rights says so in its own header.

-- What a caller may see: the two rules behind every read. PostgreSQL inlines them, and skips the other zone's tables.
create or replace function identity.may_see(clearance text, zone text) returns boolean language sql immutable as $$
  select clearance = 'internal' or zone = 'external'
$$;

-- A confined caller sees, besides, only what belongs to one of its realms.
create or replace function identity.may_see_realms(confined_to text[], belongs_to text[]) returns boolean language sql immutable as $$
  select confined_to && belongs_to
$$;

-- What the hub has said about this transaction's writer, in identity.act_as. Only a role that may register people is believed.
create or replace function identity.writer(name text) returns text language plpgsql stable as $$
declare
  acting_role text := coalesce(nullif(current_setting('role'), 'none'), session_user);
begin
  return coalesce(
    case when has_table_privilege(acting_role, 'identity.identity_hub', 'insert') then nullif(current_setting('identity.' || name, true), '') end,
    case name when 'actor' then acting_role end);
end $$;

-- Whatever touches the internal zone is internal.
create or replace function identity.inner_zone(variadic zones text[]) returns text language sql immutable as $$
  select case when 'internal' = any (zones) then 'internal' else 'external' end
$$;

-- One instant for everything that a change writes. It is taken after the locks,
-- so that one person's changes carry their times in the order in which they happened.
create or replace function identity.now() returns timestamptz language sql as $$
  select coalesce(
    nullif(current_setting('identity.now', true), ''),
    set_config('identity.now', date_trunc('milliseconds', clock_timestamp())::text, true)
  )::timestamptz
$$;

create or replace function identity.claim_digest(kind text, namespace text, id text) returns bytea language sql stable as $$
  select sha256(convert_to(kind || E'\n' || namespace || E'\n' || id, 'UTF8'))
$$;

-- The placeholders and invisible characters that src/kernel/identifier.ts refuses.
create or replace function identity.is_junk(id text) returns boolean language sql immutable as $$
  select length(id) > 512
      or id ~ '[\u0001-\u001f\u007f-\u009f\u00ad\u061c\u180e\u200b-\u200f\u2028-\u202e\u2060-\u206f\ufeff\ufffd]'
      or lower(normalize(id, nfkc)) ~ '^(null|undefined|nil|none|nan|n/a|#n/a|unknown|true|false|\(null\)|<null>|\[object object\]|なし|無し|不明|未設定|未定|該当なし|[-0_.?*"''{}\[\] ー―‐−]*)$'
$$;

create or replace function identity.refuse(rule text, message text) returns void language plpgsql as $$
begin
  raise check_violation using message = message, constraint = rule;
end $$;

create or replace function identity.forbid() returns trigger language plpgsql as $$
begin
  perform identity.refuse(tg_name, format('%s is not allowed on %s: %s', tg_op, tg_table_name, tg_argv[0]));
  return null;
end $$;

-- Locks the persons that these records belong to, in one order. Every change to a person starts here.
create or replace function identity.lock_persons(ids uuid[]) returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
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

-- For background work, which passes over a busy person and comes back later.
create or replace function identity.try_lock_person(id uuid) returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off as $$
begin
  perform from identity.principal where principal_id = (select canonical_id from identity.principal where principal_id = id)
    and canonical_id = principal_id for no key update skip locked;
  return found;
end $$;

-- Changes with every change to the person, because each adds an event to one of their records. Null once merged away.
create or replace function identity.person_version(id uuid) returns table (version text) language sql stable as $$
  select encode(sha256(string_agg(chain_head, '' order by principal_id)), 'base64') from identity.principal where canonical_id = id
$$;

create or replace function identity.person_zone(id uuid) returns text language plpgsql stable as $$
begin
  return (select zone from identity.principal
          where principal_id = (select canonical_id from identity.principal where principal_id = id));
end $$;

create or replace function identity.person_realm(id uuid) returns text language plpgsql stable as $$
begin
  return (select current_realm_key from identity.identity_hub
          where principal_id = (select canonical_id from identity.principal where principal_id = id));
end $$;

create or replace function identity.is_erased(id uuid) returns boolean language plpgsql stable as $$
begin
  return exists (select from identity.identity_hub where principal_id = id and erased_at is not null);
end $$;

-- Brings the planner's statistics up to date for each table that has doubled. Autovacuum comes too late for the
-- read that follows an import, and the embedded database has none. The sample is small, so that it is quick.
-- It also adds up the head count's rows.
create or replace function identity.refresh_statistics() returns void
language plpgsql security definer set search_path = pg_catalog, pg_temp set default_statistics_target = 10 as $$
declare
  changed record;
  is_filled boolean;
  due regclass[] := '{}';
  grown regclass;
begin
  if current_setting('transaction_read_only') = 'off' and (select count(*) > 500 from identity.head_count)
     and pg_try_advisory_xact_lock(hashtext('identity.head_count')) then
    with steps as (delete from identity.head_count returning *)
    insert into identity.head_count
    select zone, current_realm_key, bond_code, status, sum(people) from steps group by 1, 2, 3, 4 having sum(people) <> 0;
  end if;
  for changed in
    select * from (
      select oid, relpages, reltuples, pg_relation_size(oid) / current_setting('block_size')::int as pages from pg_class
      where relnamespace::regnamespace::text in ('identity', 'identity_internal', 'identity_external') and relkind = 'r'
    ) sized where pages > 2 * relpages + 10 or relpages > reltuples + 10
  loop
    -- A table that a rollback has left large and empty would be taken for empty however it grows, and scanned for each row.
    execute format('select exists (select from %s offset %s)', changed.oid::regclass, changed.pages) into is_filled;
    if is_filled then
      due := due || coalesce(pg_partition_root(changed.oid), changed.oid::regclass);
    end if;
  end loop;
  for grown in select distinct unnest(due) loop
    execute format('analyze (skip_locked) %s', grown);
  end loop;
end $$;

-- What a search looks for its words in, as src/kernel/name-query.ts makes it.
create or replace function identity.name_haystack(spellings text) returns text language sql immutable as $$
  select replace(' ' || replace(spellings, ' ', '') || '/' || spellings || ' ', '/', ' ')
$$;

-- For comparing what people type, without case or width.
create or replace function identity.text_key(value text) returns text language sql immutable as $$
  select lower(normalize(value, NFKC))
$$;
