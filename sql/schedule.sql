create or replace function identity.changes_scheduled() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
begin
  perform identity.admit_rows(array_agg(principal_id), '{}') from new_rows;
  return null;
end $$;

create or replace trigger check_insert after insert on identity.scheduled_change
  referencing new table as new_rows execute function identity.changes_scheduled();

grant insert, update, delete on identity.scheduled_change to identity_hub_app;
