export default `
-- One row for each signed delivery, however often it comes. It outlives its run, so that a replay starts no other.
-- Requests that prove no sender share one row for each reason.
create table trigger_deliveries (
  trigger text not null,
  fingerprint text not null,
  -- Renewed at each arrival.
  seq bigint generated always as identity,
  delivery_id text,
  -- Which unsigned headers it first came with, and a digest of their values.
  seal json,
  status text not null check (status in ('received', 'started', 'ignored', 'refused')),
  code text,
  reason text,
  run_id text references runs on delete set null,
  arrivals bigint not null,
  first_at timestamptz not null default now(),
  last_at timestamptz not null default now(),
  primary key (trigger, fingerprint)
);
create index trigger_deliveries_in_order on trigger_deliveries (trigger, seq);
create index trigger_deliveries_by_run on trigger_deliveries (run_id) where run_id is not null;
create index trigger_deliveries_with_reason on trigger_deliveries (last_at)
  where status = 'refused' and seal is not null and reason is not null;

-- The forms of an MCP task that its person has closed without deciding.
create table dismissed_forms (
  run_id text not null references runs on delete cascade,
  key text not null,
  primary key (run_id, key)
);
`
