export default `
-- What it takes to rebuild a browser session on any worker.
create table browser_sessions (
  run_id text not null references runs on delete cascade,
  -- The key of the step that opened it.
  name text not null,
  version integer not null,
  -- Its key is made from the secrets of these credentials, which are only in the config.
  credentials text[] not null,
  sealed bytea not null,
  primary key (run_id, name)
);

-- A run that has failed or was cancelled may be retried, and then needs its cookies.
create function end_browser_sessions() returns trigger language plpgsql as $$
begin
  delete from browser_sessions where run_id = new.run_id;
  return null;
end $$;
create trigger end_browser_sessions after insert on events for each row
  when (new.type = 'run.succeeded') execute function end_browser_sessions();
`
