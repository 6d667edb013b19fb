-- The rules for a service that a person meets today. A unit and a title must be those of one post.
create or replace function identity.rules_met(person uuid, realm text, bond text, wanted text) returns setof identity.access_rule
language sql stable as $$
  select * from identity.access_rule rule
  where rule.realm_key = realm and rule.service = wanted and coalesce(rule.bond_codes ? bond, true)
    and (rule.unit_ids is null and rule.titles is null or exists (
      select from identity.principal member, lateral (select * from identity.org_post where principal_id = member.principal_id offset 0) post
      where member.canonical_id = person and post.started and not post.ended and post.realm_key = realm
        and (rule.unit_ids is null or post.unit_id = any (rule.all_unit_ids))
        and (rule.titles is null or identity.text_key(post.title) in (select identity.text_key(title) from jsonb_array_elements_text(rule.titles) title))
      offset 0))
    and (rule.attributes is null or not exists (
      select from jsonb_to_recordset(rule.attributes) asked (key text, value text) where not exists (
        select from identity.principal member, lateral (select * from identity.attribute where principal_id = member.principal_id offset 0) held
        where member.canonical_id = person and (held.realm_key, held.key) = (realm, asked.key)
          and identity.text_key(held.value) = identity.text_key(asked.value) offset 0)))
$$;

create or replace function identity.accounts_bound() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  were_live uuid[] := '{}';
begin
  if tg_op = 'UPDATE' then
    delete from identity.access_by_hand where binding_id = any (array(select binding_id from new_rows where status = 'revoked'));
    were_live := array(select binding_id from old_rows where status <> 'revoked');
  end if;
  if exists (select from identity.access_rule) then
    insert into identity.access_by_hand
    select b.binding_id, b.principal_id, canonical.current_realm_key
    from new_rows b, lateral (select * from identity.identity_hub where principal_id = (
      select canonical_id from identity.principal where principal_id = b.principal_id) offset 0) canonical
    where b.status <> 'revoked' and b.status_via is null and b.binding_id not in (select unnest(were_live))
      and exists (select from identity.access_rule where (realm_key, service) = (canonical.current_realm_key, b.service))
      and not exists (select from identity.rules_met(canonical.principal_id, canonical.current_realm_key, canonical.bond_code, b.service))
      and not exists (select from identity.principal member join identity.access_exception using (principal_id)
                      where canonical_id = canonical.principal_id and service = b.service and granted and ended_at is null)
    on conflict (binding_id) do update set realm_key = excluded.realm_key;
  end if;
  return null;
end $$;

create or replace function identity.realm_services_changed() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  insert into identity.access_todo select principal_id from identity.identity_hub where current_realm_key = new.key and status = 'active'
  on conflict do nothing;
  return null;
end $$;

create or replace function identity.access_stored() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  events identity.new_event[] := array(
    select identity.event(principal_id, identity.person_zone(principal_id), 'services_change',
      jsonb_build_object('realmKey', realm_key, 'added', added, 'removed', removed))
    from new_rows where added || removed <> '{}');
begin
  if events <> '{}' then
    perform identity.lock_persons(array(select principal_id from unnest(events)));
    perform identity.append_events(events);
  end if;
  return null;
end $$;

create or replace function identity.review_changing() returns trigger language plpgsql as $$
begin
  if old.closed_at is not null then
    perform identity.refuse('review_is_closed', 'A closed review cannot change.');
  end if;
  return new;
end $$;

-- Only an erasure, which blanks what it changes, reaches the items of a closed review.
create or replace function identity.review_item_changing() returns trigger language plpgsql as $$
begin
  if (select closed_at from identity.access_review where review_id = coalesce(old.review_id, new.review_id) for share) is not null
     and (tg_op <> 'UPDATE' or not to_jsonb(old) @> jsonb_strip_nulls(to_jsonb(new)) or new.keep is distinct from old.keep) then
    perform identity.refuse('review_is_closed', 'A closed review cannot change.');
  end if;
  return coalesce(new, old);
end $$;

call identity.add_trigger('service_binding', 'note_by_hand', 'after insert', 'referencing new table as new_rows execute function identity.accounts_bound()');
call identity.add_trigger('service_binding', 'note_by_hand_again', 'after update', 'referencing old table as old_rows new table as new_rows execute function identity.accounts_bound()');
call identity.add_trigger('access_state', 'record_insert', 'after insert', 'referencing new table as new_rows execute function identity.access_stored()');
call identity.add_trigger('access_state', 'record_update', 'after update', 'referencing new table as new_rows execute function identity.access_stored()');
create or replace trigger follow_services after update of services on identity.realm
  for each row when (old.services <> new.services) execute function identity.realm_services_changed();
-- At the commit, so that the audit log's lock is not held while a rule is compared with everyone.
drop trigger if exists audit on identity.access_rule;
create constraint trigger audit after insert or delete or update of realm_key, service, bond_codes, unit_ids, titles, attributes on identity.access_rule
  initially deferred for each row execute function identity.audit_row('rule', 'rule_id realm_key service bond_codes unit_ids titles attributes');
drop trigger if exists audit on identity.access_review;
create constraint trigger audit after insert or update on identity.access_review
  initially deferred for each row execute function identity.audit_row('review', 'review_id name realm_key service report_digest');
create or replace trigger check_open before update or delete on identity.access_review for each row execute function identity.review_changing();
create or replace trigger check_open before insert or update or delete on identity.access_review_item
  for each row execute function identity.review_item_changing();

grant insert, update, delete on identity.access_rule, identity.access_todo, identity.shared_account, identity.reconciliation, identity.found_account
  to identity_hub_app;
grant insert, update on identity.access_state, identity.access_exception, identity.access_cursor, identity.access_review, identity.access_review_item to identity_hub_app;
