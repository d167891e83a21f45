import { expect, test } from 'vitest'
import { progressLine } from '../../cli/view/event.js'
import { describeEvent, isProblem } from '../../console/runs/event-wording.js'

test.each([
  ['tool.failed', { tool: 'edit_file', error: 'edit_file failed: down' }],
  ['tool.failed', { tool: 'edit_file', error: 'down' }],
  ['model.failed', { model: 'small', error: 'The model "small" failed: down' }],
  ['model.failed', { model: 'small', error: 'down' }],
])('%s says once what failed, in the CLI and the console: %j', (type, data) => {
  const event = { type, node: 'a', at: new Date().toISOString(), data }
  for (const line of [progressLine(event)[0], describeEvent(event)]) {
    expect(line).toMatch(/(edit_file|model.*) failed: down$/i)
    expect(line.match(/failed/g)).toHaveLength(1)
  }
})

test.each([
  ['tool.called', { tool: 'code:notice/read/check1@c6a28764' }, 'check function 1'],
  ['tool.called', { tool: 'code:note/words@1a2b3c4d' }, 'function words'],
  [
    'tool.failed',
    { tool: 'code:note/words@1a2b3c4d', error: 'code:note/words@1a2b3c4d failed: NaN' },
    'function words failed: NaN',
  ],
])("%s calls a graph's function by its place, in the CLI and the console: %j", (type, data, words) => {
  const event = { type, node: 'a', at: new Date().toISOString(), data }
  for (const line of [progressLine(event)[0], describeEvent(event)]) {
    expect(line).toContain(words)
    expect(line).not.toMatch(/code:|@/)
  }
})

test("the console counts a failed undo and a lost call among a run's problems", () => {
  const types = ['effect.undo_failed', 'tool.lost', 'tool.uncaught', 'effect.undone', 'tool.called']
  expect(types.filter((type) => isProblem({ type }))).toEqual(types.slice(0, 3))
})
