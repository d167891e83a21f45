export default `
-- It has a thread, and its graph serves chat. While it waits, its thread goes on.
alter table runs add column chat boolean not null default false;
create index runs_in_threads on runs (owner, thread, seq) where thread is not null;
create index forks_in_threads on runs (owner, thread) where thread is not null and forked_from is not null;

-- In a chat: the agent had been told all of its thread's lines up to this seq when the line was stored.
alter table transcripts add column heard bigint;
`
