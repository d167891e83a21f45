export default `
-- False for a file that only tools have made. It goes with the last run that uses it.
alter table file_owners add column kept boolean not null default true;

-- A run and its forks share their calls, and so the files that those made.
create table file_uses (
  origin text not null,
  file_id text not null,
  owner text not null,
  primary key (origin, file_id, owner),
  foreign key (file_id, owner) references file_owners on delete cascade
);
create index file_uses_by_file on file_uses (file_id, owner);
`
