create or replace trigger audit after insert or update or delete on identity.source
  for each row execute function identity.audit_row('source', 'name realm_key bond_code return_leavers independent');
create or replace trigger audit after insert or delete or update of run_id, source, at, actor, file_digest, counts on identity.source_run
  for each row execute function identity.audit_row('run', 'run_id source file_digest counts');

grant insert, update on identity.source, identity.source_run to identity_hub_app;
grant insert, delete on identity.erased_row to identity_hub_app;
