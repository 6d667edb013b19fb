-- The event of a change to a person's attributes. It names the keys, and never a value.
create or replace function identity.attributes_written() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
begin
  perform identity.lock_persons(array(select principal_id from changed));
  perform identity.append_events(array(
    select identity.event(principal_id, identity.inner_zone(zone, identity.person_zone(principal_id)), 'attribute_change',
      jsonb_build_object('realmKey', realm_key, 'keys', keys))
    from (select principal_id, zone, realm_key, array_agg(key order by key) as keys from changed group by 1, 2, 3) own
    where not identity.is_erased(principal_id)));
  return null;
end $$;

call identity.add_trigger('attribute', 'record_insert', 'after insert', 'referencing new table as changed execute function identity.attributes_written()');
call identity.add_trigger('attribute', 'record_update', 'after update', 'referencing new table as changed execute function identity.attributes_written()');
call identity.add_trigger('attribute', 'record_delete', 'after delete', 'referencing old table as changed execute function identity.attributes_written()');

grant insert, update, delete on identity.statement, identity.attribute to identity_hub_app;
grant insert, delete on identity.decision to identity_hub_app;
