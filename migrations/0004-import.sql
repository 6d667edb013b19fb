-- What each row of a staff list said when it was last imported, so that only a change in the file changes the hub.
create table identity.import_row (
  -- The link (source, id) that is the row's key. The row counts while that link is live.
  link_id uuid not null,
  zone text not null,
  principal_id uuid not null references identity.principal,
  has_left boolean not null,
  name_digest text,
  reading_digest text,
  email_digest text,
  login_digest text,
  -- Set where the import wrote them, and so may withdraw them.
  email_link_id uuid,
  binding_id uuid,
  primary key (link_id, zone)
) partition by list (zone);
create index on identity.import_row (principal_id);
call identity.split_by_zone('import_row');

grant select, insert, update on identity.import_row to identity_hub_app;
