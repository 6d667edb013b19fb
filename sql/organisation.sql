-- The promises about units and posts.

-- Whoever changes the organisation takes this first, and the persons' locks after it.
create or replace function identity.lock_organisation() returns void language sql as $$
  select pg_advisory_xact_lock(hashtext('identity.organisation'))
$$;

create or replace function identity.check_units() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off as $$
begin
  perform identity.lock_organisation();
  if exists (
    with recursive above (unit_id, parent_id, days) as (
      select unit_id, parent_id, days from identity.org_unit_version where unit_id in (select unit_id from new_rows)
      union
      select above.unit_id, next.parent_id, above.days * next.days from above, lateral (
        select * from identity.org_unit_version where unit_id = above.parent_id and days && above.days offset 0) next
    )
    select from above where unit_id = parent_id
  ) then
    perform identity.refuse('no_unit_cycle', 'A unit cannot lie within itself, on any day.');
  end if;
  if exists (
    select from identity.org_unit_version version
    join identity.org_unit child using (unit_id) join identity.org_unit parent on parent.unit_id = version.parent_id
    where (child.unit_id in (select unit_id from new_rows) or parent.unit_id in (select unit_id from new_rows))
      and not version.days * daterange(child.first_day, child.last_day, '[]') <@ daterange(parent.first_day, parent.last_day, '[]')
  ) or exists (
    select from identity.org_unit unit, lateral (select days from identity.org_post where unit_id = unit.unit_id offset 0) post
    where unit_id in (select unit_id from new_rows) and not post.days <@ daterange(first_day, last_day, '[]')
  ) then
    perform identity.refuse('unit_is_open', 'A unit must be open on every day on which it has a post, or a unit below it.');
  end if;
  return null;
end $$;

-- The hub says which day it is, in its time zone, in the setting identity.today.
create or replace function identity.post_writing() returns trigger language plpgsql as $$
declare
  today date := coalesce(nullif(current_setting('identity.today', true), '')::date, current_date);
  until_day date := least(new.last_day, new.leaves_on);
  is_cancelled boolean := coalesce(until_day < new.first_day, false);
begin
  if tg_op = 'UPDATE' and ((new.post_id, new.principal_id, new.unit_id, new.first_day) is distinct from (old.post_id, old.principal_id, old.unit_id, old.first_day)
     or old.ended and not is_cancelled and coalesce(until_day >= greatest(today, upper(old.days)), true)) then
    perform identity.refuse('post_keeps_its_place', 'A post keeps its record, unit and first day, and one that has ended stays so.');
  end if;
  new.started := coalesce(old.started, false) or not is_cancelled and coalesce(new.first_day <= today, true);
  new.ended := coalesce(old.ended, false) or new.started and (is_cancelled or coalesce(until_day < today, false));
  return new;
end $$;

-- `before` holds the same posts as they were, if they were.
create or replace function identity.record_posts(posts identity.org_post[], before identity.org_post[]) returns void language plpgsql as $$
begin
  if exists (select from unnest(posts) post full join unnest(before) was using (post_id) where post.days is distinct from was.days) then
    perform identity.lock_organisation();
  end if;
  perform identity.admit_rows(array(select principal_id from unnest(posts)), '{}');
  if exists (select from unnest(posts) post
             where not days <@ (select daterange(first_day, last_day, '[]') from identity.org_unit where unit_id = post.unit_id)) then
    perform identity.refuse('unit_is_open', 'A unit must be open on every day on which it has a post, or a unit below it.');
  end if;
  perform identity.append_events(array(
    select identity.event(post.principal_id,
      identity.inner_zone((select zone from identity.realm where key = post.realm_key), identity.person_zone(post.principal_id)), event_type,
      jsonb_build_object('postId', post_id, 'unitId', post.unit_id, 'realmKey', post.realm_key, 'day', day))
    from unnest(posts) post full join unnest(before) was using (post_id), lateral (values
      ('post_start', post.started and was.started is not true, post.first_day),
      ('post_end', post.ended and was.ended is not true, least(post.last_day, post.leaves_on))) step (event_type, happens, day)
    where happens order by greatest(day, post.first_day) nulls first, event_type desc
  ));
end $$;

create or replace function identity.posts_written() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  before identity.org_post[] := '{}';
begin
  if tg_op = 'UPDATE' then
    before := array(select was::identity.org_post from old_rows was);
  end if;
  perform identity.record_posts(array(select post::identity.org_post from new_rows post), before);
  return null;
end $$;

create or replace function identity.org_news_told() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
begin
  perform identity.lock_persons(array(select principal_id from told));
  perform identity.append_events(array(
    select identity.event(principal_id, identity.inner_zone(realm.zone, identity.person_zone(principal_id)), 'unit_change',
      jsonb_build_object('unitId', unit_id, 'realmKey', realm.key, 'renamed', renamed, 'moved', moved))
    from told join identity.org_unit using (unit_id) join identity.realm on realm.key = realm_key where not identity.is_erased(principal_id)));
  return null;
end $$;

-- A post bears on its holder, and on who heads its unit.
create or replace function identity.note_org_change() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  if tg_table_name like 'org_post%' then
    perform identity.note_changed(array(select principal_id from changed union select unit_id from changed));
  else
    perform identity.note_changed(array(select distinct unit_id from changed));
  end if;
  return null;
end $$;

call identity.note_changes_of('org_post', 'note_org_change');
call identity.note_changes_of('org_unit', 'note_org_change');
call identity.note_changes_of('org_unit_version', 'note_org_change');
call identity.note_changes_of('org_manager');
create or replace trigger record_delete after delete on identity.org_news
  referencing old table as told execute function identity.org_news_told();
create or replace trigger check_insert after insert on identity.org_unit_version
  referencing new table as new_rows execute function identity.check_units();
create or replace trigger check_update after update on identity.org_unit_version
  referencing new table as new_rows execute function identity.check_units();
create or replace trigger check_update after update on identity.org_unit
  referencing new table as new_rows execute function identity.check_units();
create or replace trigger fixed_at_creation before update of unit_id, realm_key, code on identity.org_unit
  execute function identity.forbid('the realm and the code of a unit are fixed');
create or replace trigger check_post before insert or update on identity.org_post
  for each row execute function identity.post_writing();
create or replace trigger record_insert after insert on identity.org_post
  referencing new table as new_rows execute function identity.posts_written();
create or replace trigger record_update after update on identity.org_post
  referencing old table as old_rows new table as new_rows execute function identity.posts_written();

grant insert, update on identity.org_unit, identity.org_post to identity_hub_app;
grant insert, delete on identity.org_unit_version, identity.org_manager to identity_hub_app;
grant insert, update, delete on identity.org_news to identity_hub_app;
