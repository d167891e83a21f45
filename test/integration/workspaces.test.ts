// Real folders, git and bubblewrap. The model is scripted.

import { randomUUID } from 'node:crypto'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest'
import { startWorker } from '../../worker/main.js'
import { commitAll, git } from '../harness/workspace-support.js'
import { calls, inTurn, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { put, temporaryFolder, useFolder } from '../support/folders.js'

const host = useFolder({
  'worker.env': 'TOKEN=for-the-worker-only',
  'repo/AGENTS.md': 'Use tabs.',
  'skills/release/SKILL.md': '---\ndescription: How to cut a release\n---\nTag it first.',
})
const repo = join(host, 'repo')
git(repo, 'init', '--initial-branch', 'main')
commitAll(repo, { 'src/a.txt': 'a', 'src/b.txt': 'b' })
git(repo, 'branch', 'other')
vi.stubEnv('WORKER_ONLY', 'for-the-worker-only')

const own = spyTool('own', 'read')
const stubborn = spyTool('stubborn', 'read', { timeout: '1s' })
const change = spyTool('change', 'reversible')
const belay = useBelay({
  tools: [own.definition, change.definition, stubborn.definition],
  sandbox: { commands: ['node'] },
  workspaces: { repos: [repo, join(host, 'gone')] },
  skills: [join(host, 'skills')],
})

beforeEach(() => {
  own.reset()
  change.reset()
})

const tool = (name, args = {}, more = {}) => ({ type: 'tool', tool: name, args, ...more })
const write = (path, content, more) => tool('write_file', { path, content }, more)
const read = (path, more) => tool('read_file', { path }, more)
const told = () => toolResults(belay.model.requests.at(-1))

describe('walls', () => {
  test('a model that oversteps is refused, told why, and recorded', async () => {
    const oversteps = [
      ['own', {}, /may not call a tool named "own"/],
      ['write_file', { path: '../outside.txt', content: 'x' }, /outside the workspace/],
      ['write_file', { path: 'AGENTS.md', content: 'x' }, /may not change AGENTS.md.*\(src\)/],
      ['run_command', { argv: ['node', '-e', 'fs.writeFileSync("new.txt", "x")'] }, /changed new.txt.*undone/],
      ['read_file', { path: join(host, 'worker.env') }, /outside the workspace/],
      ['run_command', { argv: ['env'] }, /not an allowed program/],
    ]
    const look = `console.log(process.env.WORKER_ONLY, fs.existsSync("${host}/worker.env"), fs.existsSync("new.txt"))`
    belay.script = inTurn(calls(...oversteps, ['run_command', { argv: ['node', '-e', look] }]), 'Done.')
    const agent = { type: 'agent', prompt: 'Go', tools: ['*_file', 'run_command'], limits: { toolFailures: 10 } }
    const run = await belay.run({ workspace: { repo, write: ['src'] }, nodes: { agent } })

    expect(run.status).toBe('succeeded')
    expect(told()).toEqual([
      ...oversteps.map(([, , why]) => expect.stringMatching(why)),
      expect.stringContaining('undefined false false'),
    ])
    expect((await belay.events(run.id, 'tool.denied')).map(({ data }) => [data.tool, data.input, data.error])).toEqual(
      oversteps.map(([name, args, why]) => [name, args, expect.stringMatching(why)]),
    )
    expect(own.calls).toEqual([])
  })

  test("a failed check's fence holds for the correction", async () => {
    const change = (path) => ['write_file', { path, content: 'fixed' }]
    belay.script = inTurn('Done.', calls(change('src/b.txt'), change('src/a.txt')), 'Done now.')
    const command = ['node', '-e', 'assert.equal(fs.readFileSync("src/a.txt", "utf8"), "fixed")']
    const fix = { type: 'agent', prompt: 'Go', tools: ['write_file'], checks: [{ command, fence: ['src/a.txt'] }] }
    const run = await belay.run({ workspace: { repo }, nodes: { fix, diff: tool('git_diff', {}, { needs: ['fix'] }) } })

    expect(run.output.diff.paths).toEqual(['src/a.txt'])
    expect(told()[0]).toMatch(/may not change src\/b.txt.*fence/)
    expect(await belay.events(run.id, 'tool.denied')).toHaveLength(1)
  })

  test.each([
    [{ repo: host }, /not in workspaces.repos/],
    [{ repo, ref: 'nowhere' }, /no branch, tag or full commit id "nowhere"/],
    [{ repo: join(host, 'gone') }, /gone cannot be fetched/],
  ])('a source that cannot be had fails the node with the cause: %#', async (workspace, cause) => {
    for (const node of [{ type: 'agent', prompt: 'Go' }, read('src/a.txt')]) {
      const { error } = await belay.run({ workspace, nodes: { node } })
      expect(error).toMatchObject({ code: 'denied', layer: 'harness', message: expect.stringMatching(cause) })
    }
  })

  test('five runs at once write the same name, and each sees only its own', async () => {
    const written = new Set()
    belay.script = async ({ messages }) => {
      const mine = messages[0].content
      if (messages.length === 1) return calls(['write_file', { path: 'out.txt', content: mine }])
      if (messages.length > 3) return messages.at(-1).content
      written.add(mine)
      await eventually(() => written.size === 5)
      return calls(['read_file', { path: 'out.txt' }])
    }
    const agent = { type: 'agent', prompt: '${{ input.mark }}', tools: ['write_file', 'read_file'] }
    // The same arguments in every run, so a result that was cached across runs would show.
    const nodes = { agent, same: read('out.txt', { needs: ['agent'] }) }
    const graph = await belay.upload({ workspace: {}, nodes, output: ['${{ nodes.agent }}', '${{ nodes.same }}'] })
    const marks = Array.from({ length: 5 }, () => `mark-${randomUUID()}`)
    const runs = await Promise.all(
      marks.map(async (mark) => belay.settled((await belay.post('/v1/runs', { graph, input: { mark } })).id)),
    )

    expect(runs.map(({ output }) => output)).toEqual(marks.map((mark) => [mark, mark]))
    const marksSeen = belay.model.requests.map((body) => new Set(JSON.stringify(body).match(/mark-[\w-]{36}/g)).size)
    expect(marksSeen).toEqual(Array(15).fill(1))
  })

  test('cancelling a run kills what its command started', async () => {
    const mark = randomUUID()
    const carriesMark = (pid) => {
      try {
        return fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(mark.toUpperCase())
      } catch {
        return false
      }
    }
    const grandchildRuns = () => fs.readdirSync('/proc').filter(Number).some(carriesMark)
    const code = `child_process.spawn('node', ['-e', 'setInterval(() => {}, 1000)', '${mark}'.toUpperCase()], { detached: true })`
    const id = await belay.start({
      workspace: {},
      nodes: { hang: tool('run_command', { argv: ['node', '-e', code] }) },
    })
    await eventually(grandchildRuns)
    await belay.post(`/v1/runs/${id}/cancel`)
    await eventually(() => !grandchildRuns())
    expect((await belay.ended(id)).status).toBe('cancelled')
  })

  test("the operator's own tool is held to the write globs too", async () => {
    own.behave = (_args, { workspace }) => put(workspace, { 'src/a.txt': 'changed', 'AGENTS.md': 'changed' })
    const nodes = { change: tool('own', {}, { onError: 'diff' }), diff: tool('git_diff') }
    const run = await belay.run({ workspace: { repo, write: ['src'] }, nodes })
    expect(run.output.diff.paths).toEqual([])
    expect((await belay.events(run.id, 'tool.denied'))[0].data.error).toContain('AGENTS.md')
  })

  test("a subgraph works in its caller's workspace unless it has one, and so does each item of a map", async () => {
    const nodes = { save: write('${{ input.name }}', 'x'), list: tool('list_files', {}, { needs: ['save'] }) }
    const output = '${{ nodes.list.files }}'
    const sub = async (more, name) => ({
      type: 'graph',
      graph: await belay.upload({ nodes, output, ...more }),
      input: { name },
    })
    const run = await belay.run({
      workspace: {},
      nodes: {
        shared: await sub({}, 'shared'),
        apart: {
          type: 'map',
          over: '["a", "b"]',
          needs: ['shared'],
          node: await sub({ workspace: {} }, '${{ item }}'),
        },
        list: tool('list_files', {}, { needs: ['apart'] }),
      },
    })
    expect([run.nodes.apart.output, run.output.list.files]).toEqual([[['a'], ['b']], ['shared']])
  })

  test('a tool that never stops does not keep the workspace from other nodes', async () => {
    stubborn.behave = (_args, { workspace }) => new Promise(() => put(workspace, { 'a.txt': 'stray' }))
    const nodes = {
      first: write('a.txt', 'kept'),
      hang: tool('stubborn', {}, { needs: ['first'], retry: { attempts: 1 }, onError: 'after' }),
      after: read('a.txt'),
    }
    expect(await belay.run({ workspace: {}, nodes })).toMatchObject({ output: { after: 'kept' } })
  })
})

describe("a workspace's files last", () => {
  test('on a worker that shares no disk, which clears away what a dead one left', async () => {
    own.behave = (_args, { workspace }) => ({ workspace, log: git(workspace, 'log', '--format=%s') })
    const waiting = await belay.run({
      workspace: { repo },
      nodes: {
        change: write('src/a.txt', 'committed'),
        commit: tool('git_commit', { message: 'Change a' }, { needs: ['change'] }),
        loose: write('src/c.txt', 'loose', { needs: ['commit'] }),
        before: tool('own', {}, { needs: ['loose'] }),
        ask: { type: 'approval', needs: ['before'] },
        after: tool('own', {}, { needs: ['ask'] }),
        diff: tool('git_diff', {}, { needs: ['ask'] }),
      },
    })
    const [ofThisHost] = fs.readdirSync(join(belay.home, 'workspaces'))
    const home = temporaryFolder()
    const leftover = join(home, 'workspaces', ofThisHost.replace(/\w+$/, '00000000'))
    put(leftover, { 'files/old.txt': 'old' })

    await belay.restartWorker({
      async meanwhile() {
        expect(fs.existsSync(waiting.nodes.before.output.workspace)).toBe(false)
        const other = await startWorker({ ...belay.settings, home }, belay.config)
        await belay.decideNext(waiting.id)
        await belay.ended(waiting.id)
        await eventually(() => !fs.existsSync(leftover))
        await other.stop()
      },
    })
    const { output } = await belay.ended(waiting.id)
    expect(output.after).toEqual({ workspace: expect.stringContaining(home), log: 'Change a\nChange files' })
    expect(output.diff).toMatchObject({ head: waiting.nodes.commit.output.commit, paths: ['src/a.txt', 'src/c.txt'] })
  })

  test('through a retry, after the folder of the failed run was removed', async () => {
    let folder = ''
    own.behave = (_args, { workspace }) => {
      folder = workspace
      put(workspace, { 'a.txt': 'half done' })
      throw Object.assign(new Error('Not now'), { retryable: false })
    }
    const nodes = { first: write('a.txt', 'kept'), second: tool('own', {}, { needs: ['first'] }) }
    const { id, status } = await belay.run({ workspace: {}, nodes })
    expect(status).toBe('failed')
    await eventually(() => !fs.existsSync(folder))

    own.behave = (_args, { workspace }) => fs.readFileSync(join(workspace, 'a.txt'), 'utf8')
    await belay.post(`/v1/runs/${id}/retry`)
    expect((await belay.ended(id)).output).toEqual({ second: 'kept' })
  })

  test('into a fork, as the nodes upstream left them', async () => {
    const nodes = {
      first: write('a.txt', 'kept'),
      second: write('${{ input.name }}', 'x', { needs: ['first'] }),
      list: tool('list_files', {}, { needs: ['second'] }),
    }
    const run = await belay.run({ workspace: {}, nodes }, { name: 'original.txt' })
    const fork = async (body) => belay.ended((await belay.post(`/v1/runs/${run.id}/fork`, body)).id)

    const changed = await fork({ from: 'second', input: { name: 'forked.txt' } })
    expect(changed.output.list.files).toEqual(['a.txt', 'forked.txt'])
    expect(await belay.events(changed.id, 'node.reused')).toMatchObject([{ node: 'first' }])
    expect((await fork({ from: 'second' })).output.list.files).toEqual(['a.txt', 'original.txt'])
  })

  test('into a fork, also those of a node that lies between a changed input and the start', async () => {
    const nodes = {
      size: { type: 'value', value: '${{ size(input.word) }}' },
      save: write('a.txt', '${{ nodes.size }} letters'),
      text: read('a.txt', { needs: ['save'] }),
    }
    const run = await belay.run({ workspace: {}, nodes }, { word: 'one' })
    const fork = await belay.post(`/v1/runs/${run.id}/fork`, { from: 'text', input: { word: 'two' } })
    expect((await belay.ended(fork.id)).output).toEqual({ text: '3 letters' })
  })

  test('into a fork, which repeats a reversible call only if that call asked for the folder', async () => {
    change.behave = ({ path }, context) => path && fs.writeFileSync(join(context.workspace, path), 'made')
    const nodes = {
      outside: tool('change'),
      inside: tool('change', { path: 'a.txt' }, { needs: ['outside'] }),
      text: read('a.txt', { needs: ['inside'] }),
    }
    const run = await belay.run({ workspace: {}, nodes })
    const fork = await belay.post(`/v1/runs/${run.id}/fork`, { from: 'outside', effects: 'reuse' })
    expect((await belay.ended(fork.id)).output).toEqual({ text: 'made' })
    expect(change.calls).toEqual([{}, { path: 'a.txt' }, { path: 'a.txt' }])
  })

  describe('by being written again where the ref has changed', () => {
    const graph = {
      workspace: { repo, ref: '${{ input.ref }}' },
      nodes: { save: write('new.txt', 'x'), diff: tool('git_diff', {}, { needs: ['save'] }) },
      output: '${{ nodes.diff.paths }}',
    }

    test('in a fork', async () => {
      const { id } = await belay.run(graph, { ref: 'main' })
      const request = { from: 'diff', input: { ref: 'other' } }
      expect((await belay.post(`/v1/runs/${id}/fork?dryRun=true`, request)).reuse).toEqual([])
      const fork = await belay.post(`/v1/runs/${id}/fork`, request)
      expect((await belay.ended(fork.id)).output).toEqual(['new.txt'])
    })

    test('after a send-back', async () => {
      const nodes = {
        pick: { type: 'value', value: "${{ visit == 1 ? 'main' : 'other' }}" },
        work: { type: 'graph', graph: await belay.upload(graph), input: { ref: '${{ nodes.pick }}' } },
        ask: { type: 'approval', needs: ['work'], onReject: { back: 'pick', max: 1 } },
      }
      const id = await belay.start({ nodes })
      await belay.decideNext(id, 'reject')
      await belay.decideNext(id)
      const saves = (await belay.events(id, 'tool.called')).filter(({ node }) => node === 'work.save')
      expect(saves).toHaveLength(2)
    })
  })

  test('but an idle folder does not, and comes back when it is needed', async () => {
    own.behave = (_args, { workspace }) => workspace
    const nodes = {
      first: write('a.txt', 'kept'),
      where: tool('own', {}, { needs: ['first'] }),
      ask: { type: 'approval', needs: ['where'] },
      after: read('a.txt', { needs: ['ask'] }),
    }
    await belay.restartWorker({ change: { workspaces: { idleTimeout: '1ms' } } })
    onTestFinished(() => belay.restartWorker())
    const waiting = await belay.run({ workspace: {}, nodes })
    await eventually(() => !fs.existsSync(waiting.nodes.where.output))
    await belay.decideNext(waiting.id)
    expect((await belay.ended(waiting.id)).output).toEqual({ after: 'kept' })
  })
})

test('after a send-back, changed files count as a changed value, and the same files do not', async () => {
  const draft = (content) => [calls(['write_file', { path: 'a.txt', content }]), 'a.txt']
  belay.script = inTurn(...draft('one'), ...draft('two'), ...draft('two'))
  const id = await belay.start({
    workspace: {},
    nodes: {
      author: { type: 'agent', prompt: 'Write', tools: ['write_file'] },
      text: read('${{ nodes.author }}'),
      review: { type: 'approval', show: '${{ nodes.text }}', onReject: { back: 'author', max: 3 } },
    },
  })
  const shown = []
  for (const decision of ['reject', 'reject', 'approve']) shown.push((await belay.decideNext(id, decision)).show)
  expect(shown).toEqual(['one', 'two', 'two'])
  expect((await belay.ended(id)).nodes).toMatchObject({ author: { visits: 3 }, text: { visits: 2 } })
})

test('AGENTS.md and the names of skills are in the prompt, and a skill is read on demand', async () => {
  belay.script = inTurn(calls(['load_skill', { name: 'release' }]), 'Done.')
  const agent = { type: 'agent', instructions: 'Be brief.', prompt: 'Go', tools: ['load_skill'] }
  await belay.run({ workspace: { repo }, nodes: { agent } })
  const instructions = belay.model.requests[0].messages[0].content
  expect(instructions).toMatch(/Be brief.*Use tabs.*release.*How to cut a release/s)
  expect(instructions).not.toContain('Tag it first')
  expect(told()).toEqual([expect.stringContaining('Tag it first')])
})

test("notes reach a graph's later runs, and no other graph's", async () => {
  const nodes = {
    notes: tool('read_notes'),
    add: tool('add_note', { kind: 'tried', text: '${{ input.text }}' }, { needs: ['notes'] }),
  }
  const tried = async (name, text) => (await belay.run({ name, nodes }, { text })).nodes.notes.output.tried
  expect(await tried('nightly', 'a rebase')).toEqual([])
  expect(await tried('nightly', 'a merge')).toEqual(['a rebase'])
  expect(await tried('weekly', 'nothing')).toEqual([])
})
