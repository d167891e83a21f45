import { describe, expect, test } from 'vitest'
import { readTraceSettings } from '../../config/trace-settings.js'
import { compileGraph } from '../../core/compile/compile.js'
import { compareCases } from '../../core/evals/comparison.js'
import { consistency, lessonVerdict, pairedInterval, passK, wilson } from '../../core/evals/estimates.js'
import { allowanceOf } from '../../core/evals/trial.js'
import { explainComparison, headlineOf } from '../../core/evals/wording.js'
import { renderText } from '../../core/expression/template.js'
import { mistakesOf } from '../../core/lessons/mistakes.js'
import { readProposal } from '../../core/lessons/proposal.js'
import { teach } from '../../core/lessons/teaching.js'
import { factsOf } from '../../core/stats/facts.js'
import { parseTraceparent } from '../../core/stats/spans.js'

function programOf(graphs) {
  const plans = Object.entries(graphs).map(([name, graph]) => {
    const compiled = compileGraph(graph, { name })
    if (!compiled.ok) throw new Error(JSON.stringify(compiled.errors))
    return [name, compiled.plan]
  })
  return { root: plans[0][0], graphs: Object.fromEntries(plans), versions: {}, tools: {} }
}

const eventsOf = (...list) =>
  list.map(([at, type, node, data = {}], index) => ({ seq: index + 1, at, type, node, data }))
const outOf = (finished, ...passes) => passes.map((passed) => ({ finished, passed }))

describe('estimates', () => {
  test('pass^k is the share of the ways to pick k trials in which all passed', () => {
    const rates = passK(outOf(4, 4, 2, 0))
    expect(rates).toEqual([1.5 / 3, (1 + 1 / 6) / 3, 1 / 3, 1 / 3].map((rate) => expect.closeTo(rate, 12)))
    expect(passK([])).toEqual([])
  })

  test('consistency counts failing alike as much as passing alike', () => {
    expect(consistency(outOf(4, 4, 0))).toBe(1)
    expect(consistency(outOf(4, 2))).toBeCloseTo(1 / 3)
    expect(consistency(outOf(1, 1))).toBeNull()
  })

  test("Wilson's interval has its textbook values, and a width at the extremes", () => {
    expect(wilson(81 / 263, 263)).toEqual({ low: expect.closeTo(0.2553, 4), high: expect.closeTo(0.3662, 4) })
    expect(wilson(0, 20)).toEqual({ low: 0, high: expect.closeTo(0.1611, 4) })
  })

  test('two cases that improved prove nothing, and twenty do', () => {
    expect(pairedInterval([1, 1]).low).toBeLessThan(0)
    expect(pairedInterval(Array(20).fill(1)).low).toBeGreaterThan(0.7)
  })

  test('a fall from 12 of 12 to 0 of 12 in three cases is too few cases, and the number that it names is enough', () => {
    const fall = (cases) => {
      const tallies = (passed) =>
        Array.from({ length: cases }, (_, index) => ({ identity: index, name: 'a', finished: 4, passed }))
      return compareCases(tallies(0), tallies(4))
    }
    expect(headlineOf(fall(3))).toBe('Lower than the baseline, but too few cases to be sure')
    expect(explainComparison(fall(3))).toContain('It would take 4 cases')
    expect([fall(3), fall(4)]).toMatchObject([{ verdict: 'inconclusive' }, { verdict: 'worse', casesNeeded: null }])
    expect(headlineOf(fall(0))).toBe('Nothing to compare')
  })

  test('cases are paired by identity, whatever their order', () => {
    const tally = (identity, passed) => ({ identity, name: identity, finished: 2, passed })
    const compared = compareCases([tally('a', 2), tally('b', 0), tally('new', 2)], [tally('b', 2), tally('a', 1)])
    expect(compared).toMatchObject({ cases: 2, verdict: 'inconclusive', changed: [{ name: 'b' }, { name: 'a' }] })
    expect(compared.passK[0]).toMatchObject({ eval: 0.5, baseline: 0.75, difference: -0.25 })
  })

  test.each([
    [[1, 1], [1, 0], 'too_early'],
    [[100, 1], [30, 0], 'too_early'],
    [[50, 20], [50, 2], 'helps'],
    [[50, 20], [20, 7], 'does_not_help'],
  ])('a mistake in %j runs before and %j after: %s', (before, after, verdict) => {
    const [was, is] = [before, after].map(([runs, failures]) => ({ runs, failures }))
    expect(lessonVerdict(was, is)).toBe(verdict)
  })

  test("a trial's allowance is an equal share, within the graph's own budget", () => {
    expect(allowanceOf({ usd: 1, tokens: 1001 }, 4, { usd: 0.1 })).toEqual({ usd: 0.1, tokens: 250 })
    expect(allowanceOf({ tokens: 0 }, 1)).toBeUndefined()
    expect(allowanceOf({}, 4)).toEqual({})
  })
})

describe('facts', () => {
  test("map items share a name, and a map's cost includes its items'", () => {
    const events = eventsOf(
      [0, 'node.started', 'bugs'],
      [1, 'node.started', 'bugs[0]'],
      [2, 'node.started', 'bugs[1]'],
      [3, 'model.failed', 'bugs[1]'],
      [4, 'model.failed', 'bugs[1]'],
      [5, 'node.succeeded', 'bugs[0]', { visit: 1, attempt: 1 }],
      [9, 'node.failed', 'bugs[1]', { visit: 1, attempt: 1 }],
      [10, 'node.succeeded', 'bugs', { visit: 2, attempt: 1 }],
    )
    const spends = [
      { node: 'bugs[0]', costUsd: 1 },
      { node: 'bugs[1]', costUsd: 2 },
    ]
    expect(factsOf(events, spends).nodes).toEqual([
      { node: 'bugs', succeeded: true, retried: false, sentBack: true, durationMs: 10, costUsd: 3 },
      { node: 'bugs[]', succeeded: true, retried: false, sentBack: false, durationMs: 4, costUsd: 1 },
      { node: 'bugs[]', succeeded: false, retried: true, sentBack: false, durationMs: 7, costUsd: 2 },
    ])
    expect(factsOf(events, [...spends, { node: 'bugs[1]', costUsd: null }]).nodes[0].costUsd).toBeNull()
  })

  test.each([
    [
      'a tool that fails for good',
      false,
      [
        ['tool.started', { step: 'k' }],
        ['tool.failed', { final: true }],
      ],
    ],
    ['an unknown outcome', false, [['tool.started', { step: 'k' }], ['tool.failed', { step: 'k' }], ['tool.called']]],
    ['a model that refuses', false, [['model.failed', { final: true }]]],
    ['a check that fails the node', false, [['model.called'], ['check.failed']]],
    ['a check that the agent answers', true, [['check.failed'], ['model.called']]],
    [
      'a second try of a tool',
      true,
      [
        ['tool.failed', { step: 'k' }],
        ['tool.started', { step: 'k' }],
      ],
    ],
  ])('%s counts as a retry: %s', (_, retried, happenings) => {
    const events = [['node.started'], ...happenings, ['node.failed', { visit: 1, attempt: 1 }]]
    const [fact] = factsOf(eventsOf(...events.map(([type, data], at) => [at, type, 'a', data])), []).nodes
    expect(fact.retried).toBe(retried)
  })

  test('approvals that are open together are waited for once', () => {
    const events = eventsOf(
      [0, 'approval.requested', 'a'],
      [2, 'approval.requested', 'b'],
      [5, 'approval.decided', 'a'],
      [7, 'approval.closed', 'b'],
      [20, 'approval.requested', 'c'],
      [21, 'approval.voted', 'c'],
      [23, 'approval.decided', 'c'],
    )
    expect(factsOf(events, [])).toMatchObject({ waitingMs: 10, decisions: 3 })
  })
})

describe('lessons', () => {
  const graphs = (learn, checks = [{ assert: 'size(output) > 3' }]) => ({
    outer: {
      learn,
      nodes: {
        plan: { type: 'agent', prompt: 'Plan.', schema: { type: 'array' } },
        work: { type: 'map', over: 'nodes.plan', node: { type: 'graph', graph: 'inner', input: '${{ item }}' } },
      },
    },
    inner: {
      nodes: {
        fix: { type: 'agent', prompt: 'Fix.', instructions: 'Mind ${{ input }}.', checks },
        merge: { type: 'tool', tool: 'merge', args: { text: '${{ nodes.fix }}' } },
      },
    },
  })
  const missed = (path, check = 0) => [0, 'check.failed', path, { check, failed: 'No.', expected: 'more', saw: '' }]
  const pupils = (program, ...events) => mistakesOf(program, eventsOf(...events)).map(({ teach }) => teach?.node)

  test('the same check in two items is one mistake, for the agent that made it or for the planner', () => {
    const events = [missed('work[0].fix'), missed('work[1].fix')]
    expect(pupils(programOf(graphs(true)), ...events)).toEqual(['work.fix'])
    expect(pupils(programOf(graphs({ into: 'plan' })), ...events)).toEqual(['plan'])
    expect(pupils(programOf(graphs(false)), ...events)).toEqual([undefined])
  })

  test('a check is known by what it tests, not by its place', () => {
    const moved = programOf(graphs(true, [{ assert: 'true' }, { assert: 'size(output) > 3' }]))
    const signature = (program, index) => mistakesOf(program, eventsOf(missed('work[0].fix', index)))[0].signature
    expect(signature(moved, 1)).toBe(signature(programOf(graphs(true)), 0))
    expect(signature(moved, 0)).not.toBe(signature(moved, 1))
  })

  test("a tool's failure goes to the agent upstream; an outage and a bare no teach nothing", () => {
    const program = programOf(graphs(true))
    const failed = (code) => [0, 'run.failed', null, { error: { code, node: 'work[2].merge', message: 'Oh.' } }]
    expect(pupils(program, failed('tool_failed'))).toEqual(['work.fix'])
    expect(pupils(program, failed('model_failed'))).toEqual([])
    expect(pupils(program, [0, 'approval.decided', 'work[2].merge', { decision: 'reject' }])).toEqual([])
  })

  test('a rule is added as text, to a copy of the program', () => {
    const base = programOf(graphs(true))
    const lesson = { id: 'a', node: 'work.fix', rule: 'Never write ${{ input }}.', check: null, deny: null }
    const instructionsIn = (program) => renderText(program.graphs.inner.nodes[0].instructions, { input: 'this' })
    expect(instructionsIn(teach(base, [lesson]))).toBe(
      'Mind this.\n\nLessons from earlier runs:\n- Never write ${{ input }}.',
    )
    expect(instructionsIn(base)).toBe('Mind this.')
  })

  test('a proposal merges with a rule that the model names or repeats', () => {
    const known = [{ id: 'a', rule: 'Be brief.' }]
    expect(readProposal({ rule: 'Say less.', sameAs: 1 }, '', ['a'], known)).toEqual({ sameAs: 'a' })
    expect(readProposal({ rule: 'be brief' }, '', [], known)).toEqual({ sameAs: 'a' })
    expect(readProposal({ rule: 'Say less.', sameAs: 7 }, '', ['a'], known)).toEqual({ rule: 'Say less.' })
    expect(readProposal(null, 'Plain.', [], known)).toEqual({ rule: 'Plain.' })
  })
})

describe('traces', () => {
  test.each([undefined, 'nonsense', `00-${'0'.repeat(32)}-${'1'.repeat(16)}-01`])('%s is no traceparent', (header) => {
    expect(parseTraceparent(header)).toBeUndefined()
  })

  test('the standard variables are read, and a protocol that Belay lacks is refused', () => {
    const env = { OTEL_EXPORTER_OTLP_ENDPOINT: 'https://otel.example.com/', OTEL_EXPORTER_OTLP_HEADERS: 'key=a%20b=' }
    expect(readTraceSettings(env)).toEqual({
      url: 'https://otel.example.com/v1/traces',
      protocol: 'http/protobuf',
      headers: { key: 'a b=' },
      resource: { 'service.name': 'belay' },
    })
    expect(readTraceSettings({})).toBeUndefined()
    expect(readTraceSettings({ ...env, OTEL_SDK_DISABLED: 'true' })).toBeUndefined()
    expect(() => readTraceSettings({ ...env, OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' })).toThrow('not grpc')
  })
})
