create or replace function identity.signs_in(service text) returns boolean language sql immutable as $$
  select service = 'keycloak'
$$;
