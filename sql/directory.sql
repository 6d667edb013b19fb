-- The event of a change to a person's roles or projects. A first row only notes what they are, and writes none.

create or replace function identity.grants_written() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform identity.admit_rows(array(select principal_id from new_rows), '{}');
  if tg_op = 'UPDATE' then
    perform identity.append_events(array(
      select identity.event(is_now.principal_id, identity.inner_zone(is_now.zone, identity.person_zone(is_now.principal_id)), 'directory_change',
        jsonb_build_object('roles', is_now.roles <> was.roles, 'projects', is_now.projects <> was.projects)
        -- A realm outside the directory's zone reads nothing of it. With this provider, an event belongs to no realm.
        || case when is_now.zone = identity.person_zone(is_now.principal_id) then '{}' else '{"provider": "directory"}' end::jsonb)
      from new_rows is_now join old_rows was using (link_id)
      where (is_now.roles, is_now.projects) <> (was.roles, was.projects) order by link_id));
  end if;
  return null;
end $$;

create or replace trigger record_insert after insert on identity.directory_grant
  referencing new table as new_rows execute function identity.grants_written();
create or replace trigger record_update after update on identity.directory_grant
  referencing old table as old_rows new table as new_rows execute function identity.grants_written();

grant insert on identity.enrolled_link to identity_hub_app;
grant insert, update on identity.directory_grant to identity_hub_app;
