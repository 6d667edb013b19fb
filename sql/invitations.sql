create or replace trigger audit after insert or update or delete on identity.invitation
  for each row execute function identity.audit_row('invitation', 'invitation_id realm_key bond_code expires_at max_uses');

grant insert, update on identity.invitation to identity_hub_app;
grant insert on identity.invitation_use to identity_hub_app;
