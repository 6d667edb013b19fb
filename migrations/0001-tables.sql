-- The registries, the id table, and the tables that are split by zone.

create schema identity_internal;
create schema identity_external;

-- One instant for everything a transaction changes. It is taken at the first change, after the locks,
-- so that one person's changes carry their times in the order in which they happened.
create function identity.now() returns timestamptz language sql as $$
  select coalesce(
    nullif(current_setting('identity.now', true), ''),
    set_config('identity.now', date_trunc('milliseconds', clock_timestamp())::text, true)
  )::timestamptz
$$;

create table identity.municipality (
  id text primary key,
  name text not null,
  parent_id text references identity.municipality
);

create table identity.realm (
  key text primary key,
  name text not null,
  zone text not null check (zone in ('internal', 'external')),
  municipality_id text not null references identity.municipality,
  services text[] not null default '{}',
  unique (key, zone, municipality_id)
);

create table identity.bond_kind (
  code text primary key,
  strength integer not null,
  internal_only boolean not null
);

-- Providers whose links only an admin writes.
create table identity.reserved_provider (name text primary key);

create table identity.api_key (
  key_id uuid primary key default gen_random_uuid(),
  name text not null,
  digest text not null unique,
  scopes text[] not null,
  clearance text not null check (clearance in ('internal', 'external')),
  created_at timestamptz not null default now(),
  revoked_at timestamptz
);
create unique index api_key_live_name on identity.api_key (name) where revoked_at is null;

-- The id table. A record's row changes partition when it crosses zones; this one stays put,
-- so it carries the foreign keys, the locks, the flattened canonical pointer and the head of the hash chain.
create table identity.principal (
  principal_id uuid primary key,
  canonical_id uuid not null,
  zone text not null,
  chain_length integer not null default 0,
  chain_head bytea not null default '',
  -- Where the record has ever had a link, so that reading a large person's links skips the other places.
  has_internal_links boolean not null default false,
  has_external_links boolean not null default false
) with (fillfactor = 70);
create index on identity.principal (canonical_id);

-- One row per live verified link and per account not revoked: what makes them unique across both zones.
create table identity.claim (
  digest bytea constraint one_holder primary key,
  principal_id uuid not null,
  zone text not null,
  clearance text
);

create function identity.claim_digest(kind text, namespace text, id text) returns bytea language sql stable as $$
  select sha256(convert_to(kind || E'\n' || namespace || E'\n' || id, 'UTF8'))
$$;

create table identity.idempotency_key (
  digest text primary key,
  input_digest text not null,
  principal_id uuid not null references identity.principal
);
create index on identity.idempotency_key (principal_id);

create table identity.invitation (
  invitation_id uuid primary key default gen_random_uuid(),
  digest text not null unique,
  realm_key text not null references identity.realm,
  bond_code text not null references identity.bond_kind,
  created_at timestamptz not null default now(),
  expires_at timestamptz not null,
  max_uses integer not null,
  uses integer not null default 0 constraint within_uses check (uses <= max_uses),
  revoked_at timestamptz
);

create table identity.invitation_use (
  invitation_id uuid references identity.invitation,
  principal_id uuid references identity.principal,
  primary key (invitation_id, principal_id)
);

-- The links that `directory enrol` made or found.
create table identity.enrolled_link (link_id uuid primary key);

-- Records known to be different people. The mark holds for the whole person of each.
create table identity.distinct_pair (
  first_id uuid references identity.principal,
  second_id uuid references identity.principal,
  primary key (first_id, second_id),
  check (first_id < second_id)
);
create index on identity.distinct_pair (second_id);

create table identity.identity_hub (
  principal_id uuid not null,
  zone text not null,
  status text not null default 'active' check (status in ('active', 'inactive', 'blocked', 'merged')),
  origin_municipality_id text not null,
  origin_realm_key text not null references identity.realm,
  origin_issuer text not null,
  origin_ref text,
  origin_at timestamptz not null default identity.now(),
  current_municipality_id text not null,
  current_realm_key text not null,
  bond_code text not null references identity.bond_kind,
  bond_at timestamptz not null default identity.now(),
  merged_into_id uuid references identity.principal,
  merged_at timestamptz,
  status_before_merge text check (status_before_merge in ('active', 'inactive', 'blocked')),
  display_name text,
  name_reading text,
  name_key text collate "C",
  reading_key text collate "C",
  -- To the microsecond, so that records made in one transaction still have an order.
  created_at timestamptz not null default greatest(identity.now(), clock_timestamp()),
  erased_at timestamptz,
  primary key (principal_id, zone),
  foreign key (current_realm_key, zone, current_municipality_id) references identity.realm (key, zone, municipality_id),
  constraint merged_is_whole check (
    num_nonnulls(merged_into_id, merged_at, status_before_merge) = case status when 'merged' then 3 else 0 end
  ),
  constraint erased_is_blank check (
    erased_at is null or (status <> 'active' and num_nonnulls(display_name, name_reading, name_key, reading_key) = 0)
  )
) partition by list (zone);
create index on identity.identity_hub (created_at, principal_id);
create index on identity.identity_hub ((coalesce(reading_key, name_key, U&'\+10FFFF')), principal_id);

create table identity.identity_external_link (
  link_id uuid not null default gen_random_uuid(),
  zone text not null,
  principal_id uuid not null references identity.principal,
  provider text not null,
  external_id text,
  verified boolean not null,
  -- The clearance of the caller who wrote it.
  clearance text not null default 'external' check (clearance in ('internal', 'external')),
  linked_at timestamptz not null default identity.now(),
  ended_at timestamptz,
  primary key (link_id, zone),
  constraint erased_is_ended check (external_id is not null or ended_at is not null)
) partition by list (zone);
create index on identity.identity_external_link (principal_id);
create index on identity.identity_external_link (external_id);

create table identity.service_binding (
  binding_id uuid not null default gen_random_uuid(),
  zone text not null,
  principal_id uuid not null references identity.principal,
  service text not null,
  service_uid text,
  status text not null default 'active' check (status in ('active', 'suspended', 'revoked')),
  bound_at timestamptz not null default identity.now(),
  revoked_at timestamptz,
  primary key (binding_id, zone),
  constraint erased_is_revoked check (service_uid is not null or status = 'revoked')
) partition by list (zone);
create index on identity.service_binding (principal_id);
create index on identity.service_binding (service_uid);

-- What each row of a staff list said when it was last imported, so that only a change in the file changes the hub.
create table identity.import_row (
  -- The link (source, id) that is the row's key. The row counts while that link is live.
  link_id uuid not null,
  zone text not null,
  principal_id uuid not null references identity.principal,
  has_left boolean not null,
  name_digest text,
  reading_digest text,
  email_digest text,
  login_digest text,
  -- Set where the import wrote them, and so may withdraw them.
  email_link_id uuid,
  binding_id uuid,
  primary key (link_id, zone)
) partition by list (zone);
create index on identity.import_row (principal_id);

create sequence identity.event_no;

-- Only identity.append_events writes here, and it has the record's id row in hand.
create table identity.lineage_event (
  principal_id uuid not null,
  seq integer not null,
  zone text not null,
  event_id uuid not null,
  -- Orders the events of one person's several records. It is not the order of commits.
  event_no bigint not null,
  event_type text not null,
  at timestamptz not null,
  actor text not null,
  -- The other record of a merge or the like, whose lineage shows the event too.
  related_id uuid,
  payload jsonb not null,
  hash bytea not null,
  primary key (principal_id, seq, zone)
) partition by list (zone);
create index on identity.lineage_event (related_id) where related_id is not null;

-- Free text may name someone, so it stays outside the hash where it can be erased.
create table identity.lineage_reason (
  principal_id uuid not null,
  seq integer not null,
  zone text not null,
  reason text not null,
  primary key (principal_id, seq, zone)
) partition by list (zone);

-- The subject behind an event's actor, outside the hash for the same reason.
create table identity.token_actor (
  actor text not null default 'token:' || gen_random_uuid(),
  zone text not null,
  subject text not null,
  primary key (actor, zone),
  unique (subject, zone)
) partition by list (zone);

-- Writers queue each event. Readers of the feed move the committed ones on, and give them their positions.
create table identity.feed_queue (
  event_no bigint primary key,
  event_id uuid not null,
  principal_id uuid not null,
  seq integer not null,
  zone text not null
);

create table identity.feed (
  position bigint primary key,
  event_id uuid not null unique,
  principal_id uuid not null,
  seq integer not null,
  zone text not null
);
create index on identity.feed (position) where zone = 'external';

create procedure identity.split_by_zone(parent text) language plpgsql as $$
declare
  zone text;
begin
  foreach zone in array array['internal', 'external'] loop
    execute format('create table identity_%1$s.%2$s_%1$s partition of identity.%2$s for values in (%1$L)', zone, parent);
    execute format('alter table identity_%1$s.%2$s_%1$s alter zone set default %1$L', zone, parent);
  end loop;
end $$;

call identity.split_by_zone('identity_hub');
call identity.split_by_zone('identity_external_link');
call identity.split_by_zone('service_binding');
call identity.split_by_zone('import_row');
call identity.split_by_zone('lineage_event');
call identity.split_by_zone('lineage_reason');
call identity.split_by_zone('token_actor');

insert into identity.municipality values ('default', 'Default', null);
insert into identity.realm values
  ('village-a', 'Village A (visitors)', 'external', 'default', '{drupal,line-bot}'),
  ('village-b', 'Village B (customers)', 'external', 'default', '{salesforce,quotes,billing}'),
  ('village-c', 'Village C (staff)', 'internal', 'default', '{nextcloud,vaultwarden,rocketchat,bookstack}');
insert into identity.bond_kind values
  ('linked', 10, false), ('verified', 20, false), ('contracted', 30, false), ('internal', 40, true);
insert into identity.reserved_provider values ('directory');
