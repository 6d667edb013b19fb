-- What each row of a source states, what someone has decided against it, and what settling keeps in step.

create table identity.statement (
  -- The link (source, id). The statement counts while that link is live.
  link_id uuid not null,
  zone text not null,
  principal_id uuid not null references identity.principal,
  source text not null,
  -- src/features/statements/model.ts has the shape of these three.
  says jsonb not null,
  later jsonb not null default '[]',
  gave jsonb not null default '{}',
  -- The next day on which it says something else, and who wrote that.
  due_on date,
  author jsonb,
  -- What it was before each of the last runs that changed it.
  earlier jsonb not null default '[]',
  primary key (link_id, zone)
) partition by list (zone);
call identity.split_by_zone('statement');
create index on identity.statement (principal_id);
create index on identity.statement (due_on) where due_on is not null;

create table identity.decision (
  decision_id uuid primary key default gen_random_uuid(),
  principal_id uuid not null references identity.principal,
  field text not null,
  value text,
  against jsonb not null,
  realm_key text references identity.realm,
  merged_id uuid,
  at timestamptz not null default clock_timestamp(),
  actor text not null,
  reason text
);
create index on identity.decision (principal_id);

create table identity.attribute (
  principal_id uuid not null references identity.principal,
  realm_key text not null references identity.realm,
  key text not null,
  zone text not null,
  value text not null,
  rank smallint not null,
  primary key (principal_id, realm_key, key, zone)
) partition by list (zone);
call identity.split_by_zone('attribute');
create index on identity.attribute (lower(normalize(value, NFKC)) text_pattern_ops);
create index on identity.attribute using gin ((identity.letter_groups(lower(normalize(value, NFKC))) collate "C"));

-- The manager that a source gives from a day on, or null.
create table identity.org_manager (
  principal_id uuid not null references identity.principal,
  realm_key text not null references identity.realm,
  from_day date not null,
  manager_id uuid references identity.principal,
  primary key (principal_id, from_day)
);
create index on identity.org_manager (manager_id);

-- The older source has the say where nothing else decides.
alter table identity.source add independent boolean not null default false, add created_at timestamptz not null default clock_timestamp(),
  disable trigger user;
update identity.source set created_at = coalesce((select min(at) from identity.source_run where source = name), created_at);
alter table identity.source enable trigger user;
alter table identity.source_run add units jsonb, add file_name text, add effective date, add can_be_undone boolean not null default false;

-- A unit is the source's whose posts it has most of. Its name and parent of today count as that source's.
alter table identity.org_unit add source text, add stated jsonb, disable trigger user;
update identity.org_unit unit set source = (select mode() within group (order by source) from identity.org_post where unit_id = unit.unit_id);
update identity.org_unit unit set stated = (
  select jsonb_build_object('name', name, 'parentId', parent_id) from identity.org_unit_version where unit_id = unit.unit_id and days @> current_date)
where source is not null;
alter table identity.org_unit enable trigger user;
alter table identity.org_post drop holds_from, add head_from date;

-- The step `statements` reads the rows that waited here, and replaces them.
alter table identity.scheduled_change rename staff_row to words;
alter table identity.scheduled_change drop link_id, drop waits_for, add due_on date;

-- A row kept digests, so its values are those of the person that match them.
create function pg_temp.digest(value text) returns text language sql as $$
  select left(encode(sha256(convert_to(value, 'UTF8')), 'base64'), 20)
$$;
create temporary table old_row on commit drop as
select r.*, l.provider as source, source.realm_key, source.bond_code, source.return_leavers,
  (select display_name from identity.principal member join identity.person_name using (principal_id)
   where canonical_id = record.canonical_id and pg_temp.digest(display_name) = name_digest limit 1) as name,
  (select name_reading from identity.principal member join identity.person_name using (principal_id)
   where canonical_id = record.canonical_id and pg_temp.digest(name_reading) = reading_digest limit 1) as reading,
  (select jsonb_build_object('value', external_id, 'id', email_link_id, 'pending', case when link_id = email_link_id and not verified then true end)
   from identity.principal member join identity.identity_external_link using (principal_id)
   where canonical_id = record.canonical_id and provider = 'email' and (link_id = email_link_id or pg_temp.digest(external_id) = email_digest)
   order by link_id = email_link_id desc nulls last limit 1) as email,
  (select jsonb_build_object('value', service_uid, 'id', r.binding_id) from identity.principal member join identity.service_binding using (principal_id)
   where canonical_id = record.canonical_id and service = l.provider and pg_temp.digest(service_uid) = login_digest limit 1) as login,
  (select jsonb_object_agg('evidence:' || key, jsonb_build_object('value', external_id, 'id', value -> 'linkId'))
   from jsonb_each(evidence) join identity.identity_external_link own on own.principal_id = r.principal_id and own.provider = key
   where pg_temp.digest(external_id) = value ->> 'digest') as given_evidence
from identity.import_row r join identity.identity_external_link l using (link_id, principal_id) join identity.principal record using (principal_id)
  left join identity.source on source.name = l.provider
where l.ended_at is null;

insert into identity.statement (link_id, zone, principal_id, source, says, gave)
select link_id, zone, principal_id, source,
  jsonb_strip_nulls(jsonb_build_object('name', name, 'reading', reading, 'familyName', family_name, 'givenName', given_name, 'formerName', former_name,
    'email', email -> 'value', 'login', login -> 'value',
    'place', case when realm_key is not null then jsonb_build_object('realmKey', realm_key, 'bondCode', bond_code,
      'returns', nullif(case when has_left then returned else return_leavers end, false)) end,
    'stay', case when has_left then jsonb_build_object('left', true, 'leftOn', current_date - 2, 'knownAt', 0, 'absent', nullif(absent, false))
                 when not has_left then '{"left": false}' end))
    || coalesce((select jsonb_object_agg(key, value -> 'value') from jsonb_each(given_evidence)), '{}'),
  jsonb_build_object('email', email, 'login', login, 'formerName', jsonb_build_object('value', former_name, 'id', null))
    - array_remove(array[case when email is null or returned then 'email' end, case when login is null or returned then 'login' end,
                         case when former_name is null then 'formerName' end], null) || coalesce(given_evidence, '{}')
from old_row;

-- Where the person never had the row's name, theirs holds until the row's changes, as it did.
insert into identity.decision (principal_id, field, against, actor)
select principal_id, field, jsonb_build_array(digest), 'migration' from old_row,
  lateral (values ('name', name, name_digest), ('reading', reading, reading_digest)) fact (field, value, digest)
where value is null and digest is not null;

drop table identity.import_row;
drop function pg_temp.digest;
insert into identity.upgrade_step select 'statements' where exists (select from identity.statement) or exists (select from identity.scheduled_change);

-- The codes of what could not be used in its last write.
alter table identity.scim_user add notes text[] not null default '{}';
alter table identity.scim_group add notes text[] not null default '{}';
