grant delete on identity.upgrade_step, identity.link_to_respell to identity_hub_app;
