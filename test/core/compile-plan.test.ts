import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { compileGraph } from '../../core/compile/compile.js'
import { toMermaid } from '../../core/compile/mermaid.js'
import { usesOf } from '../../core/compile/uses.js'
import { evaluate } from '../../core/expression/evaluate.js'
import { agent, call, environment, map, planOf, reading, router, value } from './compile-support.js'

const state = { k: { reducer: 'replace' }, log: { reducer: 'append' } }
const logs = { writes: { log: [1] } }

const everything = {
  description: 'Uses every field.',
  input: { type: 'object' },
  budget: { usd: 2, tokens: 100, time: '1h' },
  concurrency: 2,
  workspace: { repo: '${{ input.repo }}', ref: 'main', write: ['src/**'] },
  learn: true,
  state,
  nodes: {
    a: map(
      agent({
        prompt: '${{ item }} ${{ visit }} ${{ feedback }} ${{ run.id }}',
        images: ['${{ item.photo }}'],
        tools: ['docs.*', 'ask_user', 'graph.mailer'],
        limits: { turns: 5 },
        handoffs: { billing: { description: 'Refunds', tools: ['pay'] } },
        gate: { approvals: '${{ args.n > 1 && tool == "pay" ? 2 : 1 }}' },
        checks: [
          { tool: 'echo', args: { x: '${{ output }}' }, assert: 'result.x', saw: '${{ result }}' },
          { command: ['sleep', 1] },
          { judge: 'Kind?' },
          { assert: 'size(calls) > 0' },
        ],
        onError: 'escalate',
      }),
    ),
    b: { type: 'graph', graph: 'wrapper', input: { a: '${{ nodes.a }}', note: '${{ feedback }}' }, ...logs },
    c: {
      type: 'wait',
      event: 'go',
      timeout: '5 min',
      retry: { attempts: 2 },
      onError: [{ if: 'error.code == "timeout"', to: 'end' }],
    },
    d: router({ back: 'a', max: 1, items: '[0]', feedback: '${{ nodes.b[index] + item }}' }, 'end'),
  },
}

describe('wiring', () => {
  it.each([
    [
      'reads and needs',
      { a: value(), b: value(), x: reading('a', { needs: ['b'] }) },
      { required: ['a', 'b'], needs: ['b'] },
    ],
    [
      'optional',
      { a: value(), b: value(), x: reading('a', { optional: ['a', 'b'] }) },
      { optional: ['a', 'b'], needs: ['b'] },
    ],
    ['a branch that is also read', { a: value(1, { onError: 'x' }), x: reading('a') }, { branchedFrom: ['a'] }],
    ['errors', { a: value(), x: value('${{ errors.a }}') }, { after: ['a'] }],
    [
      'a back that reads',
      { a: value(), x: value(1, { onError: { back: 'a', max: 1, feedback: '${{ nodes.a }}' } }) },
      { required: ['a'] },
    ],
    [
      'writers, except itself and those downstream',
      { x: value('${{ state.log }}', logs), a: value(1, logs), b: reading('x', logs) },
      { after: ['a'] },
    ],
    [
      'a join of a branch and a route',
      { r: router('a', 'x'), a: value(), x: reading('a', { optional: ['a'] }) },
      { optional: ['a'], branchedFrom: ['r'] },
    ],
  ])('%s', (_, nodes, expected) => {
    const none = { required: [], optional: [], branchedFrom: [], after: [], needs: [] }
    expect(planOf(nodes, { state }).nodes.find(({ id }) => id === 'x')).toMatchObject({ ...none, ...expected })
  })

  it('folds writers in dependency order, ties in file order', () => {
    const nodes = {
      a: reading('plain', logs),
      b: reading('d', logs),
      c: value(1, logs),
      d: value(1, logs),
      plain: value(),
    }
    expect(planOf(nodes, { state }).state.log.writers).toEqual(['a', 'c', 'd', 'b'])
  })

  it('lets exclusive branches replace one key', () => {
    const writer = value(1, { writes: { k: 1 } })
    expect(planOf({ r: router('a', 'b'), a: writer, b: writer }, { state }).state.k.writers).toEqual(['a', 'b'])
  })
})

describe('steps', () => {
  const plan = planOf(everything.nodes, everything)

  it('fills in defaults', () => {
    expect(plan).toMatchObject({ name: 'main', budget: { timeMs: 3_600_000 }, learn: {} })
    expect(plan.nodes).toMatchObject([
      {
        concurrency: 16,
        tolerate: 0,
        body: {
          model: 'default',
          readsCalls: true,
          limits: { turns: 5, attempts: 3, repeats: 3, toolFailures: 3 },
          checks: [{ kind: 'tool' }, { argv: { literal: ['sleep', '1'] } }, { model: 'default' }, { kind: 'assert' }],
        },
      },
      { routesFeedback: true },
      { timeoutMs: 300_000, attempts: 2, onError: [{ to: { kind: 'end' } }] },
      {
        required: ['b'],
        reads: [
          ['input', 'yes'],
          ['nodes', 'b'],
        ],
      },
    ])
  })

  it("keeps each step's reads resolvable in its own scope", () => {
    const [node] = planOf({ a: map(value('${{ input.notes[index].text + input.tries[visit] }}')) }).nodes
    expect(node.body.reads).toEqual([['input', 'notes', ['index'], 'text'], ['index'], ['input', 'tries']])
    expect(node.reads).toEqual([
      ['input', 'list'],
      ['input', 'notes'],
      ['input', 'tries'],
    ])
  })

  it('maps over a list written out', () => {
    const [node] = planOf({ a: map(value(), { over: ['a"\n', { n: '${{ input.n }}' }, 'n=${{ input.n }}'] }) }).nodes
    expect(evaluate(node.over, { input: { n: 1 } })).toEqual(['a"\n', { n: 1 }, 'n=1'])
  })

  it('lists what a plan uses, with the tool behind a command check', () => {
    expect(usesOf(plan)).toEqual({
      tools: ['docs.*', 'pay', 'echo', 'run_command'],
      models: ['default'],
      graphs: ['mailer', 'wrapper'],
    })
  })

  it('checks no tool, model or subgraph without an environment', () => {
    const nodes = { a: call('any'), b: agent({ model: 'any' }), c: { type: 'graph', graph: 'any' } }
    expect(compileGraph({ name: 'g', nodes }, {}).ok).toBe(true)
  })

  it('answers with a plan or with errors, whatever replaces a part of a graph', () => {
    const paths = (part, path) => [
      path,
      ...(typeof part === 'object' ? Object.keys(part).flatMap((key) => paths(part[key], [...path, key])) : []),
    ]
    const anything = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('a', 'd', 'constructor', '${{ nodes.d }}'))
    fc.assert(
      fc.property(fc.constantFrom(...paths(everything, []).slice(1)), anything, (path, replacement) => {
        const graph = structuredClone(everything)
        path.slice(0, -1).reduce((part, key) => part[key], graph)[path.at(-1)] = replacement
        const compiled = compileGraph(graph, environment)
        return compiled.ok ? compiled.plan.nodes.length === 4 : compiled.errors.every(({ remedy }) => remedy)
      }),
      { seed: 1, numRuns: 300 },
    )
  })
})

it('draws a graph, keeping its text as text', () => {
  const choose = { type: 'router', routes: [{ if: 'input.a == "|<b>"', to: 'style' }], default: 'end' }
  expect(toMermaid(planOf({ choose, style: call('echo'), last: reading('style') }))).toBe(`flowchart TD
  n0{"choose<br/>router"}
  n1["style<br/>tool echo"]
  n2("last<br/>value")
  n0 -->|"input.a #61;#61; #34;#124;#60;b#62;#34;"| n1
  n0 -->|"default"| n0_end(("end"))
  n1 --> n2
`)
})
