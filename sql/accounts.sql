grant insert, update on identity.sent_profile to identity_hub_app;
