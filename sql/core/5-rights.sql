-- Rights end with their holder. In both functions `service` and `provider` are those of the setting [oidc].

-- The person whose status decides whether a token has rights, whatever the token may see. A revoked account or an ended
-- link counts until someone else holds it, because a leaver loses those too. An internal token trusts only internal links.
create or replace function identity.token_holder(subject text, clearance text, service text, provider text)
returns table (person_id uuid, is_active boolean) language sql stable as $$
  select canonical.principal_id, canonical.status = 'active'
  from (
    select * from (
      select b.principal_id, case when b.status = 'revoked' then b.revoked_at end as ended_at, 1 as rank
      from identity.service_binding b where b.service_uid = $1 and b.service = $3
      union all
      select l.principal_id, l.ended_at, 2 from identity.identity_external_link l
      where l.external_id = $1 and l.provider = $4 and l.verified and ($2 = 'external' or l.clearance = 'internal')
    ) known order by ended_at desc nulls first, rank limit 1
  ) held,
  lateral (select canonical_id from identity.principal where principal_id = held.principal_id offset 0) record,
  lateral (select principal_id, status from identity.identity_hub where principal_id = record.canonical_id offset 0) canonical
$$;

-- Why what an author left behind no longer counts at an instant, or null. src/core/access/author.ts makes `author`.
create or replace function identity.lapse_of(author jsonb, at timestamptz, service text, provider text)
returns text language plpgsql stable as $$
declare
  name text;
begin
  if author ? 'keyId' then
    return (select case when revoked_at is not null then 'Its key has been revoked.' when expires_at <= at then 'Its key has expired.' end
            from identity.api_key where key_id = (author ->> 'keyId')::uuid);
  elsif author ->> 'actor' like 'token:%' then
    -- An erasure removes the subject, and without [oidc] no token is accepted.
    name := (select subject from identity.token_actor where actor = author ->> 'actor' limit 1);
    if name is null or provider is null or exists (
      select from identity.token_holder(name, author ->> 'clearance', service, provider) where not is_active
    ) then
      return 'Its author is no longer active.';
    end if;
  end if;
  return null;
end $$;
