grant insert, update, delete on identity.duplicate_queue, identity.duplicate_person, identity.duplicate_key, identity.duplicate_count,
  identity.duplicate_pair, identity.duplicate_todo to identity_hub_app;
