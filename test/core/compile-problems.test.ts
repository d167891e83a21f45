import { describe, expect, it } from 'vitest'
import { compileGraph } from '../../core/compile/compile.js'
import { agent, call, catalogue, compile, map, reading, router, value } from './compile-support.js'

const said = (problems = []) => problems.map(({ path, message, remedy }) => [path, `${message} | ${remedy}`])
const back = { back: 'a', max: 2 }
const review = { type: 'approval', show: '${{ nodes.a }}', onReject: back }
const state = (reducer) => ({ state: { k: { reducer } } })
const writer = (more = {}) => value(1, { writes: { k: [1] }, ...more })

describe('one error', () => {
  it.each([
    ['nodes.a.promt', 'did you mean "prompt"', { a: agent({ promt: 'x' }) }],
    ['nodes.a.type', 'did you mean "value"', { a: { type: 'valeu' }, b: reading('a') }],
    ['nodes.a.type', 'is required | choose from agent', { a: {} }],
    ['nodes.a', 'expected a mapping', { a: null }],
    ['nodes.a.value', 'is required', { a: { type: 'value' } }],
    ['nodes.a.timeout', 'a number and a unit', { a: value(1, { timeout: 30 }) }],
    ['nodes.a.for', 'a number and a unit', { a: { type: 'wait', for: 'soon' } }],
    ['nodes.a', 'either `for` or `event`', { a: { type: 'wait' } }],
    ['nodes.a.gate.risk', 'did you mean "irreversible"', { a: call('echo', { gate: { risk: 'irreversable' } }) }],
    ['nodes.a.gate.approvals', 'a number or an expression', { a: call('echo', { gate: { approvals: 'two' } }) }],
    ['nodes.a.gate', 'on the node inside', { a: map(value(), { gate: {} }) }],
    ['nodes.a.gate.risk', 'unknown field', { a: { type: 'approval', gate: { risk: 'read' } } }],
    ['nodes.a.onReject', 'only tool, agent', { a: value(1, { onReject: 'end' }) }],
    ['nodes.a.concurrency', 'at most 500', { a: map(value(), { concurrency: 501 }) }],
    ['nodes.a.node.type', 'cannot be a router', { a: map(router('end', 'end')) }],
    ['nodes.a.node.needs', 'on the map', { a: map(value(1, { needs: [] })) }],
    ['nodes.a.node.onError', '`fail` or `escalate`', { a: map(value(1, { onError: 'end' })) }],
    ['nodes.a.args', 'are a mapping', { a: call('echo', { args: 'text' }) }],
    ['nodes.a.schema', 'bad schema', { a: agent({ schema: { type: 'text' } }) }],
    ['nodes.a.checks[0]', 'a check is one of', { a: agent({ checks: [{ assert: true, judge: 'Good?' }] }) }],
    ['nodes.a.checks[0].command', 'a list', { a: agent({ checks: [{ command: 'npm test' }] }) }],
    ['nodes.end', 'reserved', { end: value() }],
    ['nodes.constructor', 'reserved', { constructor: value() }],
    ['nodes.1st', 'not a valid name', { '1st': value() }],
    ['nodes', 'no nodes', {}],
    ['learn.into', 'did you mean "plan"', { plan: agent() }, { learn: { into: 'plans' } }],
    ['learn.into', 'not an agent', { a: value() }, { learn: { into: 'a' } }],
    ['learn.into', 'did you mean "ask"', { a: { type: 'graph', graph: 'cheap' } }, { learn: { into: 'a.asks' } }],

    ['nodes.a.args.to[0]', 'bad expression', { a: call('echo', { args: { to: ['${{ 1 + }}'] } }) }],
    ['nodes.a.value', 'never closed', { a: value('${{ 1') }],
    ['nodes.a.if', 'did you mean "size"', { a: value(1, { if: 'sise(input) > 0' }) }],
    ['nodes.a.value', 'did you mean "input"', { a: value('${{ inputs.x }}') }],
    ['nodes.b.value', 'did you mean "nodes.a"', { a: value(), b: value('${{ a }}') }],
    ['nodes.b.value', 'did you mean "draft"', { draft: value(), b: reading('drafts') }],
    ['nodes.b.value', "nodes['my-input']", { 'my-input': value(), b: reading('my-input') }],
    ['nodes.a.value', 'a literal name', { a: value('${{ nodes[input.x] }}') }],
    ['nodes.a.value', 'unknown state key', { a: value('${{ state.k }}') }],
    ['nodes.a.writes.k', 'unknown state key', { a: writer() }],
    ['nodes.a.writes.k', 'takes a number', { a: writer() }, state('sum')],
    ['nodes.a.over', '`item` is not available', { a: map(value(), { over: 'item' }) }],
    ['nodes.a.value', '`output` is not available', { a: value('${{ output }}') }],
    ['nodes.a.if', '`error` is not available', { a: value(1, { if: 'error == null' }) }],
    ['nodes.a.checks[0].assert', '`result` is not', { a: value(1, { checks: [{ assert: 'result' }] }) }],
    ['nodes.a.gate.show', '`args` is not', { a: { type: 'approval', gate: { show: '${{ args }}' } } }],
    ['output', '`visit` is not', { a: value() }, { output: '${{ visit }}' }],

    ['nodes.a.needs[0]', 'unknown node', { a: value(1, { needs: ['gone'] }) }],
    ['nodes.a.default', 'did you mean "escalate"', { a: router('end', 'escalte') }],
    ['nodes.a.value', 'reads itself', { a: reading('a') }],
    ['nodes.a.value', 'a → b → a', { a: reading('b'), b: reading('a') }],
    ['nodes.b.default', '{ back, max }', { a: value(), b: router('end', 'a', { needs: ['a'] }) }],
    [
      'nodes.a',
      'writers of the state',
      { a: writer({ if: 'state.k' }), b: writer({ if: 'state.k' }) },
      state('append'),
    ],
    ['nodes.b.onError.back', 'not upstream', { a: value(), b: value(1, { onError: back }) }],
    ['nodes.b.onError.max', 'is required', { a: value(), b: reading('a', { onError: { back: 'a' } }) }],
    ['nodes.b.onError.items', 'is not one', { a: value(), b: reading('a', { onError: { ...back, items: [0] } }) }],
    [
      'nodes.b.onError.feedback',
      '`index` is not',
      { a: value(), b: reading('a', { onError: { ...back, feedback: '${{ index }}' } }) },
    ],
    ['nodes.b.writes.k', 'both replace', { a: writer(), b: writer() }, state('replace')],
    [
      'nodes.j',
      'two branches of "r"',
      {
        r: router('a', 'b'),
        a: value(),
        b: value(),
        c: reading('b'),
        j: reading('a', { needs: ['c'] }),
        k: reading('j'),
      },
    ],
    [
      'nodes.j',
      'two branches of "a"',
      { a: value(1, { onError: 'b' }), b: value(), j: reading('a', { needs: ['b'] }) },
    ],

    ['nodes.a.tool', 'did you mean "send_email"', { a: call('send_mail') }],
    ['nodes.a.tool', 'only an agent', { a: call('ask_user') }],
    ['nodes.a.tools[1]', 'no tool matches', { a: agent({ tools: ['docs.*', 'web.*', 'ask_user'] }) }],
    ['nodes.a.handoffs.h.model', 'unknown model', { a: agent({ handoffs: { h: { description: '', model: 'big' } } }) }],
    ['nodes.a.checks[0].tool', 'read or reversible', { a: agent({ checks: [{ tool: 'send_email' }] }) }],
    ['nodes.a.graph', 'did you mean "mailer"', { a: { type: 'graph', graph: 'mailr' } }],
    ['nodes.a.node.graph', 'main → caller → main', { a: map({ type: 'graph', graph: 'caller' }) }],
    ['nodes.a.tools[0]', 'no globs', { a: agent({ tools: ['graph.*'] }) }],
    ['nodes.a.limits.usd', '"local" has none', { a: agent({ model: 'local', limits: { usd: 1 } }) }],
    ['budget.usd', '"local" has none', { a: { type: 'graph', graph: 'cheap' } }, { budget: { usd: 1 } }],
    ['name', 'being saved as "main"', { a: value() }, { name: 'other' }],
  ])('%s: %s', (path, words, nodes, more = {}) => {
    expect(said(compile(nodes, more).errors)).toEqual([[path, expect.stringContaining(words)]])
  })

  it('says how to set the default model', () => {
    const { errors } = compileGraph({ name: 'g', nodes: { a: agent() } }, { catalogue: { ...catalogue, models: [] } })
    expect(errors[0].message).toMatch(/BELAY_MODEL with OPENAI_API_KEY, ANTHROPIC_API_KEY/)
  })
})

describe('an irreversible call beside a send-back', () => {
  it.each([
    ['a tool', call('send_email')],
    ['a policy', call('pay')],
    ['a gate', call('save', { gate: { risk: 'irreversible' } })],
    ["an agent's glob", agent({ tools: ['send_*'] })],
    ['a map', map(call('send_email'))],
    ['a nested subgraph', { type: 'graph', graph: 'wrapper' }],
    ['a graph as a tool', agent({ tools: ['graph.mailer'] })],
  ])('is refused for %s, until it waits for the sender', (_, node) => {
    expect(said(compile({ a: value(), review, x: { ...node, needs: ['a'] } }).errors)).toEqual([
      ['nodes.x', expect.stringContaining('needs: [review]')],
    ])
    expect(compile({ a: value(), review, x: { ...node, needs: ['a', 'review'] } }).ok).toBe(true)
  })

  it.each([
    ['not downstream of the target', { a: value(), review, x: call('send_email') }],
    ['on another branch', { a: value(), r: router('review', 'x', { needs: ['a'] }), review, x: call('send_email') }],
    ['the sender', { a: value(), x: call('send_email', { needs: ['a'], onReject: back }) }],
  ])('is allowed when %s', (_, nodes) => expect(compile(nodes).errors).toBeUndefined())
})

describe('warnings', () => {
  it.each([
    ['nodes.b.needs[0]', 'reads nothing', { a: value(), b: value(1, { needs: ['a'] }) }],
    ['nodes.b', 'nothing uses', { a: value(), b: call('echo'), c: call('save') }, { output: '${{ nodes.a }}' }],
    ['nodes.a.node', 'no check', { a: map(agent({ checks: [] })) }],
    ['nodes.review.onReject.back', 'spans "a"', { a: call('send_email'), review }],
    ['nodes.b', 'skipped whenever "a"', { a: value(1, { if: 'input.yes' }), b: value('${{ coalesce(nodes.a, 5) }}') }],
    ['nodes.b', 'asked twice', { a: { type: 'approval' }, b: call('send_email', { needs: ['a'] }) }],
  ])('%s: %s', (path, words, nodes, more = {}) => {
    const { ok, warnings } = compile(nodes, more)
    expect([ok, said(warnings)]).toEqual([true, [[path, expect.stringContaining(words)]]])
  })
})

it('reports faults of every kind in one reply, each with its line and a remedy', () => {
  const source = `name: g
budget: { time: soon }
nodes:
  a:
    type: tool
    tool: ecko
    timeout: 5
    args:
      to: \${{ nodes.gone }}
  b:
    type: agent
    promt: Go.
`
  const { errors } = compileGraph(source, { catalogue })
  expect(errors.map(({ line, path }) => `${line} ${path}`)).toEqual([
    '2 budget.time',
    '6 nodes.a.tool',
    '7 nodes.a.timeout',
    '9 nodes.a.args.to',
    '10 nodes.b.prompt',
    '12 nodes.b.promt',
  ])
  expect(errors.filter(({ remedy }) => !remedy)).toEqual([])
})
