-- A deleted user's row stays, blank. Only an erasure removes it.
grant insert, update on identity.scim_user, identity.scim_group, identity.scim_member to identity_hub_app;
grant delete on identity.scim_group, identity.scim_member to identity_hub_app;
