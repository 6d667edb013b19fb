-- The name and the parent of a unit that the feed last told of, and the people whose event of a change is still to write.
alter table identity.org_unit add told_name text, add told_parent_id uuid, disable trigger user;
update identity.org_unit unit set (told_name, told_parent_id) = (
  select name, parent_id from identity.org_unit_version where unit_id = unit.unit_id and days @> current_date);
alter table identity.org_unit enable trigger user;

-- A count looks up the few who are merged or not active, and not each of the others.
create index on identity.principal (principal_id) include (canonical_id, zone) where canonical_id <> principal_id;
create index on identity.identity_hub (principal_id) include (status) where status <> 'active';

create index on identity.org_unit ((stated ->> 'name'));
create index on identity.org_unit_version (name);

create table identity.org_news (
  principal_id uuid not null references identity.principal,
  unit_id uuid not null references identity.org_unit,
  renamed boolean not null,
  moved boolean not null
);

-- The queues of duplicates, one for each set of callers who see the same. All of it follows from the hub's people, so it is
-- not logged: a crash or a failover empties it, and it is built again.
create unlogged table identity.duplicate_queue (
  queue_id integer primary key,
  -- Null while it is being removed.
  sight jsonb unique,
  asked_at timestamptz not null default now(),
  -- The moment up to which changes have been taken in.
  seen text,
  -- How far a pass over everyone has got, if one is under way, and whether answers must wait for the second kind.
  read_after uuid,
  pair_after uuid,
  lacks_pairs boolean not null default false,
  -- How many people have changed since all pairs were last scored.
  drift integer not null default 0
);
create unlogged table identity.duplicate_todo (
  queue_id integer, is_read boolean, principal_id uuid,
  primary key (queue_id, is_read, principal_id)
);
-- Keys are digests of names and values. `providers` are those of the first keys.
create unlogged table identity.duplicate_person (
  queue_id integer, principal_id uuid, digest text not null, arrived float8 not null,
  keys bigint[] not null, providers text[] not null, tallies bigint[] not null,
  primary key (queue_id, principal_id)
);
create unlogged table identity.duplicate_key (
  queue_id integer, key bigint, arrived float8, principal_id uuid,
  primary key (queue_id, key, arrived, principal_id)
);
create unlogged table identity.duplicate_count (
  queue_id integer, key bigint, count float8 not null,
  primary key (queue_id, key)
);
-- A pair is found, and found again, from the one who arrived later.
create unlogged table identity.duplicate_pair (
  queue_id integer not null, later_id uuid not null, score float8 not null,
  first_rank text collate "C" not null, second_rank text collate "C" not null,
  ids uuid[] not null, reasons text[] not null, realm_keys text[] not null
);
create index on identity.duplicate_pair (queue_id, later_id);
create index on identity.duplicate_pair (queue_id, (-score), first_rank, second_rank);
