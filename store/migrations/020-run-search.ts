export default `
-- What runs are found by. It is derived from JSON that SQL cannot read, so an API fills it in.
create table run_search (
  seq bigint primary key references runs (seq) on delete cascade,
  submitted_at timestamptz not null,
  error_code text,
  failure_group text,
  input_summary text not null,
  labels text[] not null,
  searched_text text not null,
  keys smallint[] not null
);
-- Only the index reads the keys, and they do not compress.
alter table run_search alter column keys set storage external;
-- A search goes through blocks of runs, and reads the pending list for each, so that list is kept short.
create index run_search_by_keys on run_search using gin (keys, (array[seq / 8192])) with (gin_pending_list_limit = 1024);
create index run_search_by_date on run_search (submitted_at, seq);
create index runs_by_purpose on runs (purpose, seq) where purpose is not null;

-- Runs whose row above is missing or out of date. Rows are only added and removed, so no run waits for the indexer.
create table run_search_backlog (
  seq bigint not null,
  id bigint generated always as identity,
  primary key (seq, id)
);
insert into run_search_backlog (seq) select seq from runs;

create function queue_run_for_search() returns trigger language plpgsql as $$
begin
  insert into run_search_backlog (seq) values (new.seq);
  return null;
end $$;
-- When a run is accepted, ends or is retried. No step sets these columns.
create trigger queue_run_for_search after insert or update of output, error on runs
  for each row execute function queue_run_for_search();
`
