export default `
-- The Idempotency-Key of each retry, undo, eval and lesson. It is kept for as long as what it made or acted on.
create table request_keys (
  name text primary key,
  digest text not null,
  run_id text references runs on delete cascade,
  eval_id text references evals on delete cascade,
  lesson_id text references lessons on delete cascade,
  check (num_nonnulls(run_id, eval_id, lesson_id) = 1)
);
create index request_keys_by_run on request_keys (run_id) where run_id is not null;
`
