export default `
-- Every change to a graph, in order. A version is what a text compiles to, so several revisions may share one.
create table graph_revisions (
  name text not null,
  revision integer not null,
  action text not null check (action in ('saved', 'restored', 'archived', 'unarchived')),
  version text not null,
  source json not null,
  -- Null for what was saved before this was recorded.
  via text,
  -- Null also for what an API loaded from its config.
  made_by text,
  made_at timestamptz not null default now(),
  primary key (name, revision),
  foreign key (name, version) references graph_versions
);

insert into graph_revisions (name, revision, action, version, source, made_at)
select name, row_number() over (partition by name order by is_live, made_at), 'saved', version, source, made_at
from (
  select name, kept.version, source, kept.version = graphs.version as is_live,
    case when kept.version = graphs.version then updated_at else created_at end as made_at
  from graph_versions as kept join graphs using (name)
) as earlier;

alter table graphs
  add column revision integer not null default 0,
  -- The last revision that gave it a text.
  add column live_revision integer not null default 0,
  add column archived boolean not null default false,
  -- The file or TypeScript that it is kept in, as that was last seen.
  add column file json,
  -- Digests of the texts that configs have had for it, the latest last.
  add column loaded text[] not null default '{}';

update graphs set (revision, live_revision) =
  (select max(revision), max(revision) from graph_revisions where name = graphs.name);

-- The running APIs whose config has graphs, with the digests of their texts.
create table graph_loaders (
  id text primary key,
  digests text[] not null,
  alive_until timestamptz not null,
  started_at timestamptz not null default now()
);
`
