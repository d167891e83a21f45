import { execFileSync } from 'node:child_process'
import { expect, test } from 'vitest'
import { describeDecided } from '../../cli/view/approval.js'
import { waitsForWorkers } from '../../cli/view/missing-worker.js'
import { signalCommand } from '../../cli/view/run.js'

test.each([
  ['paid:7', []],
  ["Ann's order  #7; $HOME `pwd` *", []],
  ['-1', ['--']],
])('a shell hands the event %s on as it is', (name, before) => {
  const script = `belay() { printf '%s\\n' "$@"; }; ${signalCommand('r1', name)}`
  const words = execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trimEnd().split('\n')
  expect(words).toEqual(['signal', 'r1', ...before, name])
})

test.each([
  ['tool', 'Approval a1 is rejected.'],
  ['outcome', 'Approval a1 is rejected (cannot say).'],
])('a rejection of the kind %s is explained only if it means more than no', (kind, line) => {
  const decisions = [{ decision: 'reject' }]
  expect(describeDecided({ id: 'a1', kind, status: 'rejected', decisions, earlier: null, schema: null })).toBe(line)
})

test('a node waits for a worker until something else happens at it, or the run is retried', async () => {
  const waiting = async (...events) =>
    (await waitsForWorkers(events.map(([type, node]) => ({ type, node })))).map(({ node }) => node)
  const missing = ['a', 'b'].map((node) => ['worker.missing', node])
  expect(await waiting(...missing, ['tool.started', 'a'], ['run.paused', null])).toEqual(['b'])
  expect(await waiting(...missing, ['run.retried', null])).toEqual([])
})
