grant insert, update on identity.webhook_cursor to identity_hub_app;
