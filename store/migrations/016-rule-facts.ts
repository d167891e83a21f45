export default `
-- For stats: the calls that each rule stopped in an ended run.
create table rule_facts (
  run_id text not null references runs on delete cascade,
  graph text not null,
  version text not null,
  created_at timestamptz not null,
  tenant text not null,
  node text not null,
  tool text not null,
  rule text not null,
  stopped integer not null,
  corrected integer not null
);
create index rule_facts_by_run on rule_facts (run_id);
create index rule_facts_by_graph on rule_facts (graph, created_at);
`
