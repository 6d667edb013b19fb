-- The hash-chained events, and the feed that follows them.

create or replace function identity.chain_step(previous bytea, head bytea, event text) returns bytea language plpgsql stable as $$
begin
  return sha256(coalesce(previous, head) || convert_to(event, 'UTF8'));
end $$;

-- As a window function: each event's hash, starting from the head of its record's chain.
create or replace aggregate identity.chain(bytea, text) (sfunc = identity.chain_step, stype = bytea);

create or replace function identity.event(id uuid, zone text, event_type text, payload jsonb default '{}', related_id uuid default null)
returns identity.new_event language sql immutable as $$
  select (id, zone, event_type, payload, related_id)::identity.new_event
$$;

-- The caller holds the persons' locks. A role that may not register people acts in its own name, now.
create or replace function identity.append_events(events identity.new_event[]) returns void language plpgsql as $$
declare
  trusted boolean := has_table_privilege(coalesce(nullif(current_setting('role'), 'none'), session_user), 'identity.identity_hub', 'insert');
  who text := identity.writer('actor');
  why text := identity.writer('reason');
  for_user text := identity.writer('acting_user');
  for_realm text := identity.writer('realm');
  is_confined boolean := identity.writer('confined') is not null;
  instant timestamptz := case when trusted then identity.now() else date_trunc('milliseconds', clock_timestamp()) end;
  -- The hash covers the text of the JSON array [event_id, principal_id, seq, zone, event_type, at, actor, related_id, payload],
  -- with `at` in microseconds. It is pieced together here, which is quicker. `verify` builds it the plain way.
  when_and_who text := (extract(epoch from instant) * 1000000)::bigint || ', ' || to_jsonb(who)::text;
begin
  with drawn as materialized (
    select e.*, gen_random_uuid() as event_id, nextval('identity.event_no') as event_no from unnest(events) e
  ), numbered as (
    select e.*, p.chain_head, p.chain_length + (row_number() over record)::integer as seq
    from drawn e, lateral (select * from identity.principal where principal_id = e.principal_id offset 0) p
    window record as (partition by e.principal_id order by e.event_no)
  ), hashed as materialized (
    select principal_id, seq, zone, event_id, event_no, event_type, related_id, payload,
           identity.chain(chain_head, concat('["', event_id, '", "', principal_id, '", ', seq, ', "', zone, '", "', event_type, '", ',
             when_and_who, ', ', coalesce('"' || related_id || '"', 'null'), ', ', payload, ']')) over record as hash,
           bool_or(event_type = 'link_add' and zone = 'internal') over record as links_internal,
           bool_or(event_type = 'link_add' and zone = 'external') over record as links_external,
           array_remove(array_agg(case when event_type in ('origin', 'realm_join') then payload ->> 'realmKey'
                                       when event_type = 'realm_move' then payload ->> 'to' end) over record, null) as realms_met,
           case when payload ->> 'provider' = 'directory' then '{}'
                when payload ? 'realmKey' then array[payload ->> 'realmKey']
                when event_type = 'link_end' or event_type = 'service_bind' and not is_confined then array(
                  select distinct realm_key from identity.belonging b where b.principal_id = numbered.principal_id
                    and item_id = coalesce(payload ->> 'linkId', payload ->> 'bindingId')::uuid and until is null order by 1)
                -- An unmerge belongs to the person that the record leaves.
                else array[coalesce(for_realm, identity.person_realm(coalesce((payload ->> 'canonicalId')::uuid, principal_id)))]
           end as realm_keys,
           lead(seq) over record is null as is_last
    from numbered window record as (partition by principal_id order by event_no rows unbounded preceding)
  ), written as (
    insert into identity.lineage_event (principal_id, seq, zone, event_id, event_no, event_type, at, actor, related_id, payload, hash,
      realm_keys, acting_user)
    select principal_id, seq, zone, event_id, event_no, event_type, instant, who, related_id, payload, hash, realm_keys, for_user from hashed
  ), queued as (
    insert into identity.feed_queue select event_no, event_id, principal_id, seq, zone from hashed order by event_no
  ), reasons as (
    insert into identity.lineage_reason (principal_id, seq, zone, reason)
    select principal_id, seq, zone, why from hashed where why is not null and event_type not in ('departed', 'arrived')
  )
  update identity.principal p
  set chain_length = last.seq, chain_head = last.hash,
      known_to = case when known_to @> last.realms_met then known_to else array(select distinct unnest(known_to || last.realms_met) order by 1) end,
      has_internal_links = has_internal_links or last.links_internal, has_external_links = has_external_links or last.links_external
  from hashed last where last.is_last and p.principal_id = last.principal_id;
end $$;

-- The record that this one was merged into at that instant, if any.
create or replace function identity.parent_at(id uuid, instant timestamptz) returns uuid language plpgsql stable as $$
begin
  return (select case event_type when 'merge' then related_id end from identity.lineage_event
          where principal_id = id and event_type in ('merge', 'unmerge') and at <= instant order by seq desc limit 1);
end $$;

-- The events that every realm which knows the person is told of, whoever wrote them.
create or replace function identity.is_news_to_all(event_type text) returns boolean language sql immutable as $$
  select event_type in ('status_change', 'merge', 'unmerge', 'erase', 'realm_move', 'departed', 'arrived')
$$;

-- Gives committed events their positions, and says whether more are waiting. Only readers take this lock.
-- An event that commits late gets a late position. One person's stay in order, as their writers hold a lock.
create or replace function identity.publish_feed() returns boolean
language plpgsql security definer set search_path = pg_catalog, pg_temp set enable_seqscan = off set jit = off as $$
declare
  at_once constant integer := 10000;
  moved_count integer;
  last_position bigint;
begin
  if not exists (select from identity.feed_queue) then
    return false;
  end if;
  perform pg_advisory_xact_lock(hashtext('identity.feed'));
  last_position := (select coalesce(max(position), 0) from identity.feed);
  with moved as (
    delete from identity.feed_queue
    where event_no = any (array(select event_no from identity.feed_queue order by event_no limit at_once))
    returning *
  )
  insert into identity.feed
  select last_position + row_number() over (order by event_no),
         event_id, principal_id, seq, zone
  from moved;
  get diagnostics moved_count = row_count;
  insert into identity.realm_feed
  select distinct realm_key, position from identity.feed,
    lateral (select * from identity.lineage_event e where (e.principal_id, e.seq, e.zone) = (feed.principal_id, feed.seq, feed.zone) offset 0) e,
    unnest(e.realm_keys || case when identity.is_news_to_all(e.event_type) then array(
      select unnest(member.known_to) from unnest(array[e.principal_id, e.related_id]) party, lateral (
        select known_to from identity.principal
        where canonical_id = (select canonical_id from identity.principal where principal_id = party) offset 0) member) end) realm_key
  where position > last_position;
  return moved_count = at_once;
end $$;

-- What an event holds as the actor of a token. A token's subject is an identifier, so the event gets an opaque id,
-- and the subject goes to a table where it can be erased, in the zone of its token or of its person.
create or replace function identity.token_actor_of(token jsonb) returns text language plpgsql as $$
declare
  name text := token ->> 'subject';
  own_zone text := identity.inner_zone(variadic (token ->> 'clearance') || array(
    select unnest(array[zone, (select zone from identity.principal where principal_id = claim.principal_id), identity.person_zone(principal_id)])
    from identity.claim where digest in (
      identity.claim_digest('account', token ->> 'service', name), identity.claim_digest('link', token ->> 'provider', name))));
begin
  insert into identity.token_actor (subject, zone) values (name, own_zone) on conflict do nothing;
  return (select actor from identity.token_actor where subject = name and zone = own_zone);
end $$;

-- Says who writes, why and for which realm, for the rest of the transaction. src/core/access/writer.ts makes the argument.
create or replace function identity.act_as(writer jsonb) returns void language plpgsql as $$
begin
  perform set_config('identity.actor', case when writer ? 'token' then identity.token_actor_of(writer -> 'token') else writer ->> 'actor' end, true),
          set_config('identity.acting_user', case when writer ? 'actingUser' then identity.token_actor_of(writer -> 'actingUser') else '' end, true),
          set_config('identity.reason', coalesce(writer ->> 'reason', ''), true),
          set_config('identity.via', coalesce(writer ->> 'via', ''), true),
          set_config('identity.realm', coalesce(writer ->> 'realm', ''), true),
          set_config('identity.confined', coalesce(writer ->> 'confined', ''), true);
end $$;
