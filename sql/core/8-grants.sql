-- The three roles, and all that they may do.

do $$
declare
  name text;
  zone text;
begin
  foreach name in array array['identity_hub_app', 'identity_hub_sync_internal', 'identity_hub_sync_external'] loop
    -- Roles belong to the whole server, where another database may have made them, or be making them now.
    begin
      if to_regrole(name) is null then
        execute format('create role %I nologin', name);
      end if;
    exception when duplicate_object or unique_violation then
      null;
    end;
  end loop;

  foreach zone in array array['internal', 'external'] loop
    execute format($grants$
      grant usage on schema identity_%1$s to identity_hub_sync_%1$s;
      grant select on identity_%1$s.person, identity_%1$s.link, identity_%1$s.binding, identity_%1$s.event
        to identity_hub_sync_%1$s;
      grant insert (principal_id, service, service_uid, status) on identity_%1$s.service_binding_%1$s
        to identity_hub_sync_%1$s;
    $grants$, zone);
  end loop;
end $$;

-- Only the app role can name anything in the schema identity, its functions included. Backups read the sequences.
grant usage on schema identity to identity_hub_app;
grant select on all tables in schema identity to identity_hub_app;
grant select on all sequences in schema identity to identity_hub_app;
grant insert, update on
  identity.municipality, identity.realm, identity.bond_kind, identity.api_key,
  identity.identity_hub, identity.identity_external_link, identity.service_binding,
  identity.belonging, identity.realm_name, identity.person_name
  to identity_hub_app;
grant insert on identity.idempotency_key, identity.reserved_provider, identity.token_actor, identity.distinct_pair to identity_hub_app;
grant delete on identity.distinct_pair to identity_hub_app;
grant insert, update, delete on identity.lease to identity_hub_app;
grant update on identity.service_change to identity_hub_app;
