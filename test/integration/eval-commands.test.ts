// Commands in an eval's trials, in the real sandbox. The model is scripted.

import { expect, test } from 'vitest'
import { call, inTurn, toolResults } from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'

const save = spyTool('save_draft', 'reversible')
const belay = useBelay({
  tools: [save.definition],
  sandbox: { commands: ['node'] },
  policies: [{ tool: 'run_command', if: '"gated" in args.argv', gate: { approvals: 2 } }],
})

const exiting = (code, ...more) => ['node', '-e', `process.exit(${code})`, ...more]
const checked = (...checks) => ({ type: 'value', value: 1, checks })

async function evaluate(nodes, request = {}) {
  const graph = await belay.upload({ workspace: {}, nodes })
  const { id } = await belay.post('/v1/evals', { graph, cases: [{}], ...request })
  const { stubbed } = await belay.get(`/v1/evals/${id}?wait=100`)
  return { stubbed, trials: await belay.all(`/v1/evals/${id}/trials`) }
}

test('a command check really runs on the files of its trial, whatever the stubs say', async () => {
  const command = ['node', '-e', 'assert.equal(fs.readFileSync("x", "utf8"), "right")']
  const args = { path: 'x', content: '${{ input.text }}' }
  const { stubbed, trials } = await evaluate(
    { write: { type: 'tool', tool: 'write_file', args, checks: [{ command }] } },
    {
      live: ['write_file'],
      cases: [{ input: { text: 'right' } }, { input: { text: 'wrong' }, stubs: { run_command: { exitCode: 0 } } }],
    },
  )
  expect(trials).toMatchObject([{ status: 'passed' }, { reason: expect.stringContaining('exit code 1') }])
  expect(stubbed).toEqual([])
})

test('so does one in a map, in a subgraph and in a graph that an agent calls', async () => {
  const inner = await belay.upload({ nodes: { a: checked({ command: exiting(0) }) } })
  belay.script = inTurn((request) => call(request.tools[0].function.name), 'Done.')
  const { trials } = await evaluate({
    each: { type: 'map', over: '[1]', node: checked({ command: exiting(0) }) },
    sub: { type: 'graph', graph: inner, needs: ['each'] },
    work: { type: 'agent', prompt: 'Go', tools: [`graph.${inner}`], needs: ['sub'] },
  })
  expect(trials).toMatchObject([{ status: 'passed' }])
  expect(await belay.events(trials[0].runId, 'check.passed')).toHaveLength(3)
})

test("an agent's command, a node's and a tool check's stay stubbed beside a command check", async () => {
  belay.script = inTurn(call('run_command', { argv: exiting(1, 'gated') }), 'Done.')
  const checks = [
    { tool: 'run_command', args: { argv: exiting(1) }, assert: 'result.stubbed' },
    { command: exiting(0) },
    { tool: 'save_draft', assert: 'result.stubbed' },
  ]
  const { stubbed, trials } = await evaluate({
    work: { type: 'agent', prompt: 'Go', tools: ['run_command'], checks },
    node: {
      type: 'tool',
      tool: 'run_command',
      args: { argv: exiting(0) },
      gate: { approvals: 2 },
      checks: [{ assert: 'output.stubbed' }, { command: exiting(0) }],
    },
  })
  expect(trials).toMatchObject([{ status: 'passed', reason: null }])
  expect(toolResults(belay.model.requests.at(-1))).toEqual([expect.stringContaining('stubbed')])
  expect(save.calls).toEqual([])
  expect(stubbed.toSorted()).toEqual(['run_command', 'save_draft'])
})

test('the script does not stand in for the approvers of a command check', async () => {
  const { trials } = await evaluate(
    { a: checked({ command: exiting(0, 'gated') }) },
    { cases: [{}, { gates: [{ decision: 'approve' }] }] },
  )
  expect(trials.map(({ reason }) => reason)).toEqual([
    expect.stringContaining('no answer to this'),
    expect.stringContaining('all of its approvals'),
  ])
})
