// Threads, notes and files from before there were owners. The model is scripted.

import { createHash } from 'node:crypto'
import { expect, test } from 'vitest'
import { MIGRATIONS } from '../../store/migrations/index.js'
import { spyTool, useBelay } from '../support/belay.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'
import { tool } from '../support/shop.js'

const hash = (text) => createHash('sha256').update(text).digest('hex')
const note = (name) => `('${name}', 'notebook', '{"kind":"goal","text":"${name}"}')`
const run = (id, input) =>
  `('${id}', '${id}', 'old', '1', 'p', '{"name":"${id}","roles":[]}', '${id}', '${input}', '{}', '{}', true, 'succeeded', 1)`

const FORMAT_1 = `${MIGRATIONS.slice(0, 3).join(';')};
  create table belay_migrations (number integer primary key, applied_at timestamptz not null default now());
  insert into belay_migrations (number) values (1), (2), (3);
  insert into programs values ('p', '{}');
  insert into runs (id, origin, graph, version, program, caller, caller_name, input, metadata, budget, admitted, state, summarised_attempt)
    values ${run('first', '"\\u0000"')}, ${run('second', `{"file":{"id":"${hash('used')}"}}`)};
  insert into journal (key, origin, run_id, node_key, state) values ('of first', 'first', 'first', 'n', 'done'), ('of second', 'second', 'second', 'n', 'done');
  insert into notes (key, graph, note) values ${['of first', 'of second', 'of a deleted run'].map(note)};
  insert into files (id, name, type, bytes) values ('${hash('used')}', '"a.txt"', 'text/plain', 'used'), ('${hash('unused')}', '"b.txt"', 'text/plain', 'unused');
  insert into schedules (name, definition, saved_by) values
    ('nightly', '{"graph":"old","input":"\\u0000","cron":"@daily","timeZone":"UTC","overlap":"skip","catchUp":"1h","paused":true}', 'ops')`

const copy = spyTool('copy', 'read', { run: async ({ id }, { files }) => files.put(await files.get(id)) })
const belay = useBelay(
  {
    tools: [copy.definition],
    keys: [
      key('ops', ALL_ROLES),
      key('first', ['submit']),
      key('second', ['submit'], { tenant: 'acme' }),
      key('app', [...ALL_ROLES, 'delegate']),
    ],
  },
  { restore: FORMAT_1 },
)
const CALLERS = [['first'], ['second'], ['app', { user: 'new' }], ['app', { tenant: 'globex' }]]
const forEach = (ask) => Promise.all(CALLERS.map((caller) => ask(clientOf(belay, ...caller))))

test('a note is its run’s key’s, and everyone’s once the graph shares them', async () => {
  const read = async (client) =>
    (await client.settled((await client.post('/v1/runs', { graph: 'notebook' })).id)).output.read.goal
  await belay.upload({ nodes: { read: tool('read_notes') } }, 'notebook')
  expect(await forEach(read)).toEqual([['of first', 'of a deleted run'], ['of second'], [], []])
  await belay.upload({ nodes: { read: tool('read_notes') }, notes: 'shared' }, 'notebook')
  expect((await forEach(read)).map(({ length }) => length)).toEqual([3, 3, 3, 3])
})

test('a file stays with the operator’s keys, and with a tenant’s key whose runs had it', async () => {
  const statuses = (text) => forEach(async (client) => (await client.request('GET', `/v1/files/${hash(text)}`)).status)
  expect(await statuses('used')).toEqual([200, 200, 404, 404])
  expect(await statuses('unused')).toEqual([200, 404, 404, 404])
})

test('runs and schedules are their key’s', async () => {
  expect(await belay.all('/v1/runs?graph=old')).toMatchObject([
    { submittedBy: 'second', owner: 'key:second', tenant: null },
    { submittedBy: 'first', owner: 'key:first', tenant: null },
  ])
  expect(await belay.get('/v1/schedules/nightly')).toMatchObject({ graph: 'old', savedBy: 'ops' })
  expect(await belay.sql('select graph from schedules')).toEqual([{ graph: 'old' }])
})

test('a file from before the upgrade is whole, and outlives a run that makes the same bytes', async () => {
  const client = clientOf(belay, 'second')
  const graph = await belay.upload({ nodes: { copy: tool('copy', { id: '${{ input.id }}' }) } })
  const { id } = await client.post('/v1/runs', { graph, input: { id: hash('used') } })
  expect((await client.settled(id)).output.copy).toEqual({
    id: hash('used'),
    name: 'a.txt',
    type: 'text/plain',
    size: 4,
  })
  expect((await belay.request('DELETE', `/v1/runs/${id}`)).status).toBe(204)
  expect(await client.get(`/v1/files/${hash('used')}`)).toBe('used')
})
