// Saving, restoring and archiving graphs, by the API, the SDK, the CLI and the config.

import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { describeFileProblem, saveGraphs } from '../../api/graphs/folder.js'
import { GraphLoader } from '../../api/graphs/loader.js'
import { BelayClient, graph } from '../../sdk/index.js'
import { Database } from '../../store/database.js'
import { runCommand } from '../cli/command-line.js'
import { useBelay } from '../support/belay.js'
import { put, temporaryFolder, useFolder } from '../support/folders.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'

const value = (text) => `nodes: { say: { type: value, value: ${text} } }`
const folder = useFolder({
  'a-outer.yaml': 'nodes: { inner: { type: graph, graph: inner } }',
  'broken.yaml': 'nodes:\n  say: { type: value, value: 1, neds: [] }',
  'parts/inner.yaml': value('first'),
  'second.yml': `name: inner\n${value('second')}`,
  '.draft.yaml': value('hidden'),
  'notes.md': 'Not a graph.',
})
const belay = useBelay({
  graphs: folder,
  keys: [
    key('ops', ALL_ROLES),
    key('ada', ['admin']),
    key('app', ['submit']),
    key('acme', ALL_ROLES, { tenant: 'acme' }),
  ],
  triggers: { hook: { graph: 'hooked', scheme: 'github', secret: 'a secret of this test alone' } },
})
const sdk = (name = 'ops') => new BelayClient({ url: belay.url, key: `${name}-secret` })
const cli = (args, cwd = folder) =>
  runCommand(args, { cwd, env: { BELAY_URL: belay.url, BELAY_KEY: 'ops-secret', NO_COLOR: '1' } })
const liveText = async (name) => (await sdk().getGraph(name)).source
const edit = (name, text) => sdk('ada').saveGraph(name, text, { via: 'console' })
const outcome = ({ status, body }) => [status, body.code]

let database
beforeAll(() => {
  database = new Database(belay.env.DATABASE_URL, { connections: 2, connectTimeoutMs: 30_000, onIdleError() {} })
})
afterAll(() => database.close())

/** The part of an API that loads its config's graphs, as that API starts. `said` is its log. */
async function startLoader(files) {
  const said = []
  const note = (_, line) => said.push(line)
  const graphs = Array.isArray(files) ? files : [temporaryFolder(files)]
  const loader = new GraphLoader({ database, config: { graphs }, log: { warn: note, error: note } })
  onTestFinished(() => loader.release())
  await loader.round()
  return Object.assign(loader, { said })
}

test("the API saves the config's graphs as it starts, each after those that it runs", async () => {
  expect((await belay.get('/v1/graphs')).data.map(({ name }) => name)).toEqual(['a-outer', 'inner'])
  const { id } = await belay.post('/v1/runs', { graph: 'a-outer' })
  expect((await belay.ended(id)).output).toEqual({ inner: { say: 'first' } })
})

test('a faulty file and a second file with the same name are reported, with their places', async () => {
  expect((await saveGraphs(database, [folder])).map(describeFileProblem)).toEqual([
    `${folder}/broken.yaml:2: nodes.say.neds: unknown field "neds" (did you mean "needs"?)`,
    `${folder}/second.yml: name: ${folder}/parts/inner.yaml is named "inner" too (rename one)`,
  ])
})

describe('saving', () => {
  test("a save on top of someone else's is refused, even of a comment, and one without If-Match is not", async () => {
    const path = '/v1/graphs/shared'
    await belay.upload(value('one'), 'shared')
    const read = await belay.request('GET', path)
    const seen = { 'if-match': read.headers.get('etag') }
    const comment = await clientOf(belay, 'ada').request('PUT', path, `# Mine\n${value('one')}`, seen)
    expect(comment.body).toMatchObject({ version: read.body.version, revision: 2 })

    const refused = await belay.request('PUT', path, value('two'), seen)
    expect(outcome(refused)).toEqual([412, 'graph_changed'])
    expect(refused.body.detail).toContain('saved by ada')
    expect(outcome(await belay.request('POST', `${path}/restore`, { from: '1' }, seen))).toEqual([412, 'graph_changed'])
    expect(outcome(await belay.request('POST', `${path}/archive`, undefined, seen))).toEqual([412, 'graph_changed'])
    expect(outcome(await belay.request('PUT', path, value('two'), { 'if-none-match': '*' }))).toEqual([
      412,
      'graph_exists',
    ])
    expect((await belay.request('PUT', path, value('two'), { 'if-match': '2' })).body.detail).toContain(
      'with its quotes',
    )
    expect(await liveText('shared')).toContain('# Mine')

    const weak = { 'if-match': `W/${comment.headers.get('etag')}` }
    for (const _ of ['once', 'and after a lost reply'])
      expect((await belay.request('PUT', path, value('two'), weak)).body.revision).toBe(3)
    expect((await belay.request('PUT', path, value('three'))).body.revision).toBe(4)
  })

  test('of saves that come at once on one revision, one wins', async () => {
    for (const ifRevision of [0, 1]) {
      const saves = ['a', 'b', 'c', 'd'].map((text) =>
        sdk().saveGraph('race', value(text + ifRevision), { ifRevision }),
      )
      const ends = (await Promise.allSettled(saves)).map((end) => end.reason?.status ?? 200)
      expect(ends.sort()).toEqual([200, 412, 412, 412])
    }
  })

  test('the history says who did what, and any text in it is compared and restored', async () => {
    const first = await sdk().saveGraph('story', `# Why\n${value('one')}`)
    await sdk().saveGraph('story', value('one'))
    await edit('story', value('two'))
    expect((await cli(['diff', 'story', '1'])).stdout).toBe(
      `--- 1\n+++ live\n@@ -1,2 +1,1 @@\n-# Why\n-${value('one')}\n+${value('two')}\n`,
    )
    expect((await cli(['restore', 'story', '1', '--json'])).json).toMatchObject({ version: first.version, revision: 4 })
    expect(await liveText('story')).toContain('# Why')
    expect((await belay.ended((await belay.post('/v1/runs', { graph: 'story' })).id)).output).toEqual({ say: 'one' })

    expect((await sdk().listRevisions('story', { limit: 2 })).data).toMatchObject([
      { revision: 4, action: 'restored', by: 'ops', via: 'api' },
      { revision: 3, action: 'saved', by: 'ada', via: 'console' },
    ])
    expect((await cli(['versions', 'story'])).stdout).toMatch(/^4 \(live\) .* restored by ops through the API$/m)
    await expect(sdk().restoreGraph('story', 9)).rejects.toMatchObject({ status: 404 })
    for (const outsider of ['app', 'acme']) {
      expect((await sdk(outsider).getGraph('story')).live.by).toBeNull()
      await expect(sdk(outsider).listRevisions('story')).rejects.toMatchObject({ status: 403 })
      await expect(sdk(outsider).restoreGraph('story', 3)).rejects.toMatchObject({ status: 403 })
    }
  })
})

describe('a graph that is kept in a file', () => {
  test('keeps an edit across a restart, and both sides are told', async () => {
    const { warnings } = await edit('inner', value('edited'))
    expect(warnings).toMatchObject([{ message: expect.stringContaining('parts/inner.yaml, which now differs') }])
    await belay.restartApi()
    expect(await sdk().getGraph('inner')).toMatchObject({
      source: value('edited'),
      file: { via: 'folder', state: 'overridden' },
    })
    expect((await startLoader([folder])).said).toContainEqual(
      expect.stringContaining('inner was saved by ada in the console'),
    )
  })

  test('waits with a change while a rollback is live, until someone takes it', async () => {
    for (const text of ['one', 'two']) await startLoader({ 'kept.yaml': value(text) })
    await sdk().restoreGraph('kept', 1)
    await startLoader({ 'kept.yaml': value('two') })
    const { said } = await startLoader({ 'kept.yaml': value('three') })
    expect(said).toEqual([expect.stringContaining('It has changed, but kept was restored by ops')])
    expect(await sdk().getGraph('kept')).toMatchObject({ source: value('one'), file: { state: 'conflict' } })
    expect((await cli(['graphs'])).stdout).toContain('kept.yaml (changed, and not live)')

    await sdk().restoreGraph('kept', 'file')
    expect(await sdk().getGraph('kept')).toMatchObject({ source: value('three'), file: { state: 'live' } })
    await startLoader({ 'kept.yaml': value('four') })
    expect(await sdk().getGraph('kept')).toMatchObject({ source: value('four'), live: { via: 'folder', by: null } })
    expect((await cli(['forget-file', 'kept'])).code).toBe(0)
    expect((await sdk().getGraph('kept')).file).toBeNull()
  })

  test('is not taken back by an old API in a rolling deploy, and is once the deploy is', async () => {
    const [old, next] = [{ 'rolling.yaml': value('old') }, { 'rolling.yaml': value('new') }]
    const first = await startLoader(old)
    const deployed = await startLoader(next)
    const restarted = await startLoader(old)
    for (const api of [first, deployed, restarted]) await api.round()
    expect(await sdk().getGraph('rolling')).toMatchObject({ source: value('new'), revision: 2 })
    expect(restarted.said).toEqual([expect.stringContaining('Another API runs with a later text')])

    await deployed.release()
    await restarted.round()
    expect(await sdk().getGraph('rolling')).toMatchObject({ source: value('old'), revision: 3 })
  })

  test("is not taken from an old API whose text could only be saved after a later one's", async () => {
    const old = await startLoader({ 'late.yaml': 'nodes: { a: { type: graph, graph: missing } }' })
    await startLoader({ 'late.yaml': value('new') })
    await belay.upload(value('here'), 'missing')
    await old.round()
    expect(await liveText('late')).toBe(value('new'))
  })

  test('keeps an edit of the release that did not record who saved', async () => {
    for (const text of ['file', 'edited']) await belay.upload(value(text), 'upgraded')
    await belay.sql(`update graph_revisions set via = null, made_by = null where name = 'upgraded'`)
    await startLoader({ 'upgraded.yaml': value('file') })
    expect(await sdk().getGraph('upgraded')).toMatchObject({ source: value('edited'), file: { state: 'conflict' } })
  })

  test('is pushed over an edit only with --force, or once the file has the edit', async () => {
    await belay.upload(value('uploaded'), 'pushed')
    const cwd = temporaryFolder({ 'pushed.yaml': value('one') })
    const push = (...more) => cli(['push', 'pushed.yaml', ...more], cwd)
    expect((await push()).code).toBe(0)
    await edit('pushed', `# Checked\n${value('one')}`)
    expect(await push()).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/saved by ada in the console.*belay push --force/),
    })
    expect((await cli(['run', 'pushed.yaml'], cwd)).code).toBe(2)
    expect(await liveText('pushed')).toContain('# Checked')

    put(cwd, { 'pushed.yaml': (await cli(['graphs', 'pushed'])).stdout.replaceAll('\n', '\r\n') })
    expect((await push()).code).toBe(0)
    await edit('pushed', value('two'))
    expect((await push('--force')).code).toBe(0)
    expect(await sdk().getGraph('pushed')).toMatchObject({
      live: { via: 'file' },
      file: { path: 'pushed.yaml', state: 'live' },
    })
  })

  test('says that it is TypeScript, whose code catches up with an edit by meaning the same', async () => {
    const built = (text) => graph('typed', {}, (g) => void g.value('say', text))
    await startLoader([built('one')])
    expect((await sdk().getGraph('typed')).file).toEqual({ via: 'typescript', path: null, state: 'live' })
    await edit('typed', value('two'))
    await expect(sdk().saveGraph('typed', built('three'))).rejects.toMatchObject({ status: 409, code: 'graph_edited' })
    await startLoader([built('two')])
    expect(await sdk().getGraph('typed')).toMatchObject({ live: { via: 'typescript' }, file: { state: 'live' } })
  })
})

describe('archiving', () => {
  const names = async (archived) => (await sdk().listGraphs({ archived })).data.map(({ name }) => name)

  test('stops new work, lets begun work finish, and is taken back', async () => {
    const text = 'serve: [mcp]\nnodes: { ask: { type: approval, title: Go on? } }'
    await startLoader({ 'shelved.yaml': text })
    const [waiting, rejected] = [
      await belay.post('/v1/runs', { graph: 'shelved' }),
      await belay.post('/v1/runs', { graph: 'shelved' }),
    ]
    await belay.decideNext(rejected.id, 'reject')
    await belay.ended(rejected.id)
    const offered = async () => {
      const listing = { jsonrpc: '2.0', id: 1, method: 'tools/list' }
      const reply = await belay.request('POST', '/mcp', listing, { accept: 'application/json, text/event-stream' })
      return JSON.stringify(reply.body).includes('shelved')
    }
    expect(await offered()).toBe(true)

    expect((await cli(['archive', 'shelved'])).code).toBe(0)
    for (const [method, path, body] of [
      ['POST', '/v1/runs', { graph: 'shelved' }],
      ['POST', '/v1/runs', { graph: 'shelved', version: waiting.graph.version }],
      ['POST', `/v1/runs/${rejected.id}/fork`, { from: 'ask' }],
      ['POST', '/v1/evals', { graph: 'shelved', cases: [{ input: {} }] }],
      ['PUT', '/v1/schedules/nightly', { graph: 'shelved', cron: '@daily' }],
      ['PUT', '/v1/graphs/shelved', value('other')],
    ])
      expect(outcome(await belay.request(method, path, body)), path).toEqual([409, 'graph_archived'])
    expect(
      (await belay.request('PUT', '/v1/graphs/user', 'nodes: { a: { type: graph, graph: shelved } }')).status,
    ).toBe(422)
    expect(await offered()).toBe(false)
    expect((await startLoader({ 'shelved.yaml': text })).said).toEqual([expect.stringContaining('shelved is archived')])
    expect([await names(true), (await names(false)).includes('shelved')]).toEqual([['shelved'], false])

    await belay.post(`/v1/runs/${rejected.id}/retry`)
    for (const { id } of [waiting, rejected]) {
      await belay.decideNext(id)
      expect((await belay.ended(id)).status).toBe('succeeded')
    }
    expect((await belay.get('/v1/graphs/shelved/stats')).succeeded).toBe(2)
    expect((await cli(['unarchive', 'shelved'])).code).toBe(0)
    expect((await belay.request('POST', '/v1/runs', { graph: 'shelved' })).status).toBe(202)
  })

  test('is refused while a graph, a schedule or a trigger would start to fail', async () => {
    for (const name of ['hooked', 'part']) await belay.upload(value(1), name)
    await belay.upload('nodes: { a: { type: graph, graph: part } }', 'whole')
    await sdk().saveSchedule('yearly', { graph: 'part', cron: '@yearly' })
    await expect(sdk().archiveGraph('hooked')).rejects.toThrow('The trigger hook starts it')
    await expect(sdk().archiveGraph('part')).rejects.toThrow('The graph whole runs it. The schedule yearly starts it')

    await sdk().saveSchedule('yearly', { graph: 'part', cron: '@yearly', paused: true })
    for (const name of ['whole', 'part']) expect((await sdk().archiveGraph(name)).archived).toBe(true)
    await expect(sdk().unarchiveGraph('whole')).rejects.toThrow('First bring back part')
  })
})
