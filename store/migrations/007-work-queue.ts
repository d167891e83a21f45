export default `
-- graphile-worker's keys are shared by all tasks, and have at most 512 characters.
create function job_key(task text, key text) returns text language sql immutable as $$
  select task || ' ' || case when length(key) > 300 then encode(sha256(convert_to(key, 'utf8')), 'hex') else key end
$$;

-- Adds a job, in place of the one that waits under this task and key. The payload holds ids, never a run's content.
-- Jobs of one series run one at a time. The flag is what lets an API leave out a task that has used up its share.
create function queue_job(task text, key text, payload json, run_at timestamptz default null, series text default null)
returns void language plpgsql as $$
begin
  -- add_job adds nothing if the job with this key is taken at the same moment, too early to see this transaction.
  loop
    exit when (
      graphile_worker.add_job(task, payload, series, run_at, job_key => job_key(task, key), flags => array[task])
    ).id is not null;
  end loop;
end $$;

-- In the event's own transaction, so that no crash comes between the two. Runs with a purpose are Belay's own.
create or replace function queue_deliveries() returns trigger language plpgsql as $$
begin
  perform queue_job('webhook ' || name, new.run_id || ' ' || new.seq, json_build_object('runId', new.run_id, 'seq', new.seq))
    from (
      select name from webhooks
      where new.type = any(events) and (select purpose from runs where id = new.run_id) is null for key share
    ) as subscribed;
  return null;
end $$;
drop trigger queue_deliveries on events;
create trigger queue_deliveries after insert on events for each row
  when (new.type in ('approval.requested', 'approval.reminded', 'approval.escalated', 'run.succeeded', 'run.failed', 'run.cancelled'))
  execute function queue_deliveries();

-- These names do not fit into a task's, and the API refuses them.
delete from webhooks where length(name) > 120;
select queue_job(
  'webhook ' || webhook, run_id || ' ' || seq, json_build_object('runId', run_id, 'seq', seq, 'tries', tries), due_at
) from deliveries;
drop table deliveries;

select queue_job('erasure', run_id, json_build_object('runId', run_id, 'origin', origin, 'tries', tries), due_at)
  from erasures;
drop table erasures;

select queue_job(
  'trace',
  run_id || ' ' || after_event,
  json_build_object('runId', run_id, 'afterEvent', after_event, 'lastEvent', last_event, 'queuedAt', created_at),
  due_at
) from trace_exports;
drop table trace_exports;

-- One API at a time syncs a schedule, and one fires it. Schedules share 64 series, as each series slows every fetch.
create function queue_schedule_job(task text, name text, run_at timestamptz default null) returns void language sql as $$
  select queue_job(task, name, json_build_object('name', name), run_at, task || ' ' || (hashtext(name) & 63))
$$;

create function queue_schedule_sync() returns trigger language plpgsql as $$
begin
  perform queue_schedule_job('schedule sync', new.name);
  return null;
end $$;
create trigger queue_schedule_sync after insert or update of revision on schedules for each row
  execute function queue_schedule_sync();

create function queue_schedule_firing() returns trigger language plpgsql as $$
begin
  perform queue_schedule_job('schedule firing', new.schedule);
  return null;
end $$;
create trigger queue_schedule_firing after insert on firings for each row execute function queue_schedule_firing();

select queue_schedule_job('schedule sync', name, sync_at) from schedules;
select queue_schedule_job('schedule firing', name) from schedules
  where name in (select schedule from firings where status = 'pending');
alter table schedules drop column sync_at, drop column held_until;
`
