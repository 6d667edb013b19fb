grant insert, update, delete on identity.provision_target, identity.provision_task to identity_hub_app;
