export default `
-- One row for each try of a model call. Its id is the journal's key and the claim's number, with a dot between.
create table model_calls (
  id text primary key,
  seq bigint generated always as identity,
  run_id text not null references runs on delete cascade,
  node text not null,
  model text not null,
  -- Both are null for a call of a release that kept no requests.
  node_key text,
  purpose text,
  -- The call that it is compared with when it is shown.
  previous text,
  -- Its messages are the first \`kept\` of the call \`base\`, and then \`parts\`.
  base text,
  kept integer,
  parts text[],
  -- The rest of its body, and how it ended. Both are stored at its end.
  request json,
  outcome json
);
create index model_calls_by_run on model_calls (run_id, seq);
create index model_calls_by_node on model_calls (run_id, node_key, seq);

-- A message of a request, or a long field. Its id is its digest and its run's id, with an @ between.
create table request_parts (
  id text primary key,
  run_id text not null references runs on delete cascade,
  part json not null,
  -- The earlier runs of the thread whose words it may hold. It is deleted with any of them.
  repeats text[]
);
create index request_parts_by_run on request_parts (run_id);
create index request_parts_by_repeated on request_parts using gin (repeats) with (fastupdate = off) where repeats is not null;

-- A picture that Belay made of a file for a request. Its id is the SHA-256 of its bytes.
create table request_pictures (
  run_id text not null references runs on delete cascade,
  id text not null,
  type text not null,
  bytes bytea not null,
  repeats text[],
  primary key (run_id, id)
);
create index request_pictures_by_repeated on request_pictures using gin (repeats) with (fastupdate = off) where repeats is not null;

insert into model_calls (id, run_id, node, model)
select call_key || '.' || claim, run_id, node, name from ledger where kind = 'model' order by at;
`
