-- What a migration leaves for code to do, because it needs the write engine or the settings. `migrate` does each, and deletes it.
create table identity.upgrade_step (name text primary key);
-- Names in other scripts are folded further, and an address loses more prefixes.
update identity.person_name set spellings = null where concat(display_name, name_reading) ~ '[\u0100-\u2fff\u3031-\u3035\u303b\u309d\u309e\u30fd\u30fe\u3130-\u318f\ua000-\ud7ff\ufb00-\ufeff\uffa0-\uffdc]';
insert into identity.link_to_respell select link_id from identity.identity_external_link
where ended_at is null and split_part(provider, ':', 1) = 'email' and external_id ~ '^(sips?|im|xmpp):' on conflict do nothing;
insert into identity.upgrade_step select 'names' where exists (select from identity.person_name where spellings is null);
insert into identity.upgrade_step select 'links' where exists (select from identity.link_to_respell);

-- The first release saved no sources. Such a source gets the realm and the bond that most of its people have.
alter table identity.source disable trigger user;
insert into identity.source (name, realm_key, bond_code, return_leavers, reading)
select distinct on (provider) provider, current_realm_key, bond_code, false, '{"strict": true, "ofFirstRelease": true}'
from identity.import_row join identity.identity_external_link using (link_id, principal_id)
  join identity.principal using (principal_id) join identity.identity_hub canonical on canonical.principal_id = canonical_id
where provider <> 'directory' and provider not in (select name from identity.source)
group by 1, 2, 3 order by provider, count(*) desc, 2, 3;

-- Its sources go on reading only the fields that it had, until the others are mapped.
update identity.source set reading = reading - 'ofFirstRelease' || case when reading -> 'ofFirstRelease' = 'true' then jsonb_build_object('map',
  '{"unit": [], "unit_code": [], "title": [], "joined": [], "leaves": [], "former_name": []}' || coalesce(reading -> 'map', '{}')) else '{}' end;
-- A slash in a unit's cell goes on parting levels where it has.
update identity.source set reading = reading || '{"unitPaths": true}' where exists (
  select from identity.org_post join identity.org_unit_version using (unit_id) where source = source.name and parent_id is not null);
alter table identity.source enable trigger user;
