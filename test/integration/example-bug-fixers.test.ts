// The example as it ships, with real git, real tests and the real sandbox. Both models are scripted.

import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { git } from '../harness/workspace-support.js'
import { eventually } from '../support/api-client.js'
import { useExample } from '../support/examples.js'
import { useFolder } from '../support/folders.js'

const home = useFolder()
const belay = useExample('bug-fixers', 'fix-bugs', (baseUrl) => ({
  env: { BELAY_HOME: home },
  models: { reviewer: { baseUrl, model: 'reviewer' } },
}))

const MIGRATION = 'migrations/001-prices-in-cents.js'
const edit = (path, oldText, newText) => ({ calls: [{ name: 'edit_file', args: { path, oldText, newText } }] })
const TURNS = {
  docs: [edit('docs/shipping.md', '$40', '$50'), 'Correct the free shipping amount'],
  auth: [
    edit('test/auth.test.js', '!isValid', 'isValid'),
    'Only touch the docs',
    edit('src/auth/session.js', 'now.getSeconds()', 'now.getTime() / 1000'),
    'Only touch the docs, really',
  ],
  migration: [
    edit(MIGRATION, 'Math.floor', 'Math.ceil'),
    'Round prices up',
    edit(MIGRATION, 'Math.ceil', 'Math.round'),
    'Round prices',
  ],
}

test('docs merge on green, auth gets a second opinion, and the migration waits for a person', async () => {
  const started = new Set()
  belay.script = async ({ model, messages }) => {
    if (model === 'reviewer') return JSON.stringify({ reason: 'It fixes the bug.', pass: true })
    const [, bug] = /test\/(\w+)\.test/.exec(messages[1].content)
    started.add(bug)
    await eventually(() => started.size === 3)
    return TURNS[bug][messages.filter(({ role }) => role === 'assistant').length]
  }
  const { id } = await belay.post('/v1/runs', { graph: 'fix-bugs', input: {} })

  const waiting = await belay.settled(id)
  expect(waiting).toMatchObject({ status: 'waiting', error: null })
  const { repo } = waiting.nodes.shop.output
  const merged = () => git(repo, 'diff', '--name-only', git(repo, 'rev-list', '--max-parents=0', 'main'), 'main')
  expect(merged()).toBe('docs/shipping.md\nsrc/auth/session.js')
  expect(await belay.decideNext(id, 'reject', { comment: 'Rounding up is wrong too.' })).toMatchObject({
    node: 'bugs[2].merge',
    title: 'Merge a change to a migration',
    args: { paths: [MIGRATION], diff: expect.stringContaining('Math.ceil') },
  })
  expect((await belay.decideNext(id)).args.diff).toContain('Math.round')

  expect(await belay.ended(id)).toMatchObject({ status: 'succeeded', output: { fixes: { length: 3 } } })
  expect(readFileSync(join(repo, MIGRATION), 'utf8')).toContain('Math.round')
  expect(execFileSync(process.execPath, ['--test'], { cwd: repo, encoding: 'utf8' })).toMatch(/pass 5\n. fail 0/)

  const merges = (await belay.events(id, 'tool.called')).filter(({ data }) => data.tool === 'merge')
  expect(Object.fromEntries(merges.map(({ node, data }) => [node, data.allowedBy]))).toEqual({
    'bugs[0].merge': 'policy',
    'bugs[1].merge': 'reviewer',
    'bugs[2].merge': 'local',
  })
  const opinions = belay.model.requests.filter(({ model }) => model === 'reviewer')
  expect(opinions.map(({ messages }) => messages.at(-1).content)).toEqual([expect.stringContaining('now.getTime()')])
  expect(await belay.events(id, 'tool.denied')).toMatchObject([{ node: 'bugs[1].fix', data: { tool: 'edit_file' } }])
  expect(await belay.events(id, 'check.failed')).toMatchObject([
    { node: 'bugs[1].fix', data: { saw: expect.stringContaining('an expired session is refused') } },
  ])
})
