-- Who should have what, who really has it, and who signed that off.

create table identity.access_rule (
  rule_id uuid primary key,
  realm_key text not null references identity.realm,
  service text not null,
  -- Null where the rule does not ask.
  bond_codes jsonb,
  unit_ids jsonb,
  titles jsonb,
  attributes jsonb,
  -- Its units with those that are below them today.
  all_unit_ids uuid[],
  created_at timestamptz not null default clock_timestamp()
);
create index on identity.access_rule (realm_key, service);

create table identity.access_exception (
  exception_id uuid primary key default gen_random_uuid(),
  principal_id uuid not null references identity.principal,
  service text not null,
  -- It counts while the person lives there, or else `everywhere`.
  realm_key text not null references identity.realm,
  everywhere boolean not null,
  granted boolean not null,
  until date,
  reason text,
  actor text not null,
  at timestamptz not null default now(),
  review_item_id uuid,
  ended_at timestamptz
);
create index on identity.access_exception (principal_id);
create index on identity.access_exception (review_item_id);
create index on identity.access_exception (until) where ended_at is null;

-- An account that was bound although the rules of that realm left its holder out.
create table identity.access_by_hand (
  binding_id uuid primary key,
  principal_id uuid not null references identity.principal,
  realm_key text not null references identity.realm
);

-- What is due to a canonical record, and whether it has an account to grant or revoke. Someone who never had either has no row.
create table identity.access_state (
  principal_id uuid primary key references identity.principal,
  realm_key text not null,
  services text[] not null,
  pending boolean not null,
  -- What its last change was announced as.
  added text[] not null,
  removed text[] not null
);
create index on identity.access_state (principal_id) where pending;

-- Those rows are behind for the people of the feed after this position, and for those in access_todo.
create table identity.access_cursor (name text primary key, position bigint);
create table identity.access_todo (
  principal_id uuid not null references identity.principal,
  -- The service whose rules have changed, or the empty text.
  service text not null default '',
  primary key (principal_id, service)
);
insert into identity.access_cursor select 'due', max(position) from identity.feed having count(*) > 0;
insert into identity.access_todo
select principal_id from identity.identity_hub where current_realm_key in (select key from identity.realm where services <> '{}')
union select principal_id from identity.service_binding where status <> 'revoked';

create table identity.shared_account (
  service text not null,
  service_uid text not null,
  principal_id uuid not null references identity.principal,
  reason text,
  actor text not null,
  at timestamptz not null default clock_timestamp(),
  primary key (service, service_uid)
);
create index on identity.shared_account (principal_id);

-- The latest comparison with each service, and its accounts that were not in order.
create table identity.reconciliation (service text primary key, at timestamptz not null default clock_timestamp(), counts jsonb not null);
create table identity.found_account (
  service text not null,
  situation text not null,
  principal_id uuid references identity.principal,
  service_uid text not null,
  login text
);
create index on identity.found_account (service, situation, service_uid);
create index on identity.found_account (principal_id);

create table identity.access_review (
  review_id uuid primary key,
  name text not null unique,
  realm_key text references identity.realm,
  service text,
  started_at timestamptz not null default clock_timestamp(),
  closed_at timestamptz,
  report_digest text
);

create table identity.access_review_item (
  item_id uuid primary key default gen_random_uuid(),
  review_id uuid not null references identity.access_review,
  principal_id uuid not null references identity.principal,
  person_name text,
  unit text,
  service text not null,
  service_uid text,
  why text,
  granted_by text,
  -- Null where it is the admins'.
  reviewer_id uuid references identity.principal,
  keep boolean,
  reason text,
  decided_at timestamptz,
  decided_by text,
  decider_id uuid references identity.principal,
  decider_name text
);
create index on identity.access_review_item (review_id, item_id);
create index on identity.access_review_item (principal_id);
create index on identity.access_review_item (reviewer_id);
create index on identity.access_review_item (decider_id);

-- The digest of the name and the address that an account's service was last sent.
create table identity.sent_profile (binding_id uuid primary key, principal_id uuid not null references identity.principal, digest text not null);
create index on identity.sent_profile (principal_id);
