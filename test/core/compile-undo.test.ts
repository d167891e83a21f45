import { describe, expect, it } from 'vitest'
import { compileGraph } from '../../core/compile/compile.js'
import { link } from '../../core/compile/link.js'
import { answerFor, withStubs } from '../../core/evals/trial.js'
import { teach } from '../../core/lessons/teaching.js'
import { offeredTools } from '../../harness/tools/offered.js'
import { agent, catalogue as base, call, environment, map, planOf, reading, value } from './compile-support.js'

const spec = (name, undo) => ({ name, risk: 'irreversible', input: {}, undo: undo && { tool: undo } })
const catalogue = {
  ...base,
  tools: [
    ...base.tools,
    spec('charge', 'refund'),
    spec('refund', 'recharge'),
    spec('recharge', 'refund'),
    spec('lost', 'crm.gone'),
    { ...spec('write_file'), risk: 'reversible', idempotent: true },
  ],
}
const compile = (nodes, more = {}, policies = []) =>
  compileGraph({ nodes, ...more }, { ...environment, catalogue: { ...catalogue, policies } })
const said = (problems = []) => problems.map(({ path, message, remedy }) => `${path}: ${message} | ${remedy}`)
const undone = (undo, tool = 'save') => ({ a: call(tool, { undo }) })
const programOf = (nodes) => link({ name: 'main', ...compile(nodes) }, new Map(), catalogue).program

describe('undo', () => {
  it.each([
    ['failure', ['failure']],
    [
      ['cancel', 'failure', 'cancel'],
      ['failure', 'cancel'],
    ],
    [[], undefined],
  ])("a graph's %j", (undo, expected) => {
    expect(planOf({ a: value() }, { undo }).undo).toEqual(expected)
  })

  it("a node's adds nothing to what the node reads", () => {
    const [node] = planOf(undone({ tool: 'pay', args: { id: '${{ result.id + args.id }}' } })).nodes
    expect(node.undo).toEqual({ tool: 'pay', args: { object: [['id', { expression: 'result.id + args.id' }]] } })
    expect(node.reads).toEqual([])
  })

  it('a graph without the new fields keeps the version that it had before them', () => {
    const nodes = { a: call('save', { args: { n: '${{ input.n }}' } }), b: { type: 'wait', event: 'go' } }
    expect(compile(nodes).version).toBe('3f766b4c3ac00d7317d4ce94f9e4d078')
  })

  it.each([
    ['undo[0]: unknown undo "failur" | did you mean "failure"', { a: value() }, { undo: ['failur'] }],
    ['undo: unknown undo "always"', { a: value() }, { undo: 'always' }],
    ['nodes.a.undo: unknown field "undo" | a tool node takes', { a: agent({ undo: { tool: 'pay' } }) }],
    ['nodes.a.undo.tool: unknown tool "refnud"', undone({ tool: 'refnud' })],
    ['take globs', undone({ tool: 'ref*' })],
    ['nodes.a.undo.tool: "echo" is a read tool', undone({ tool: 'echo' })],
    ['nodes.a.undo: "echo" is a read tool', undone({ tool: 'pay' }, 'echo')],
    [
      "`input` is not available here | an undo sees only the call's",
      undone({ tool: 'pay', args: { n: '${{ input.n }}' } }),
    ],
    ['`item` is not available here | an undo sees only', { a: map(undone({ tool: 'pay', args: '${{ item }}' }).a) }],
  ])('refuses: %s', (message, nodes, more = {}) => {
    expect(said(compile(nodes, more).errors)).toEqual([expect.stringContaining(message)])
  })

  it('refuses missing arguments, and warns of effects that will stand', () => {
    const nodes = {
      ...undone({ tool: 'book', args: { room: 1 } }),
      b: map(call('save')),
      c: call('charge'),
      d: call('lost'),
      e: { type: 'graph', graph: 'wrapper' },
      f: call('echo'),
      g: call('write_file'),
    }
    expect(said(compile(nodes, { undo: 'cancel' }).warnings)).toEqual(
      [
        'nodes.b.node: "save" has no undo',
        'nodes.d: "lost" is undone by "crm.gone", which no worker has',
        'nodes.e: at "send" in mailer, "send_email" has no undo',
      ].map((text) => expect.stringContaining(text)),
    )
    expect(compile(nodes).warnings).toEqual([])
    expect(said(compile(nodes).errors)).toEqual([expect.stringContaining('nodes.a.undo.args: book requires "day"')])
  })

  it('undo tools are pinned, but not offered to an agent', () => {
    const program = programOf({ ...undone({ tool: 'pay' }), b: agent({ tools: ['ch*'] }) })
    expect(Object.keys(program.tools)).toEqual(['save', 'pay', 'charge', 'refund', 'recharge'])
    expect(offeredTools(program, ['ch*']).map(({ name }) => name)).toEqual(['charge'])
  })
})

describe('allow', () => {
  const allow = [{ tool: 'charge', if: 'args.n < 5', allow: true }]
  const review = { type: 'approval', show: '${{ nodes.a }}', onReject: { back: 'a', max: 1 } }
  const after = (id, tool = 'charge', more = {}) => call(tool, { args: { n: `\${{ nodes.${id} }}` }, ...more })

  it('an allowed call still may not race a send-back, though a call with an irreversible undo may', () => {
    const racing = (b) => compile({ a: value(), review, b }, {}, allow)
    expect(said(racing(after('a')).errors)).toEqual([expect.stringContaining('could make an irreversible call')])
    expect(racing(after('a', 'save', { undo: { tool: 'refund' } })).ok).toBe(true)
  })

  it('a send-back that spans an allowed call is told that nobody may be asked', () => {
    const nodes = { a: call('charge'), b: reading('a', { onError: { back: 'a', max: 1 } }) }
    expect(said(compile(nodes, {}, allow).warnings)).toEqual([expect.stringContaining('without asking anyone')])
  })

  it('an approval before an allowed call does not ask twice, unless a gate beats the policy', () => {
    const warnings = (policies, more = {}) =>
      compile({ ask: { type: 'approval' }, b: after('ask', 'charge', more) }, {}, policies).warnings
    expect(warnings(allow)).toEqual([])
    expect(warnings(allow, { gate: { approvals: 2 } })).toHaveLength(1)
    expect(warnings([...allow, { tool: '*', gate: {} }])).toHaveLength(1)
  })

  it('neither a graph nor a lesson can allow a call', () => {
    expect(compile({ a: call('charge', { gate: { allow: true } }) }).ok).toBe(false)
    const lesson = { id: 'l', node: 'a', rule: 'No.', check: null, deny: { tool: 'charge', allow: true } }
    expect(teach(programOf({ a: call('charge') }), [lesson]).policies).toEqual([{ tool: 'charge', deny: 'No.' }])
  })
})

describe('in a trial', () => {
  it.each([
    [[], ['charge', 'pay', 'recharge', 'refund', 'save']],
    [
      ['pay', 're*'],
      ['charge', 'pay', 'recharge', 'refund', 'save'],
    ],
    [
      ['charge', 'save'],
      ['pay', 'recharge', 'refund'],
    ],
    [
      ['save', 'pay'],
      ['charge', 'recharge', 'refund'],
    ],
  ])('with %j live, %j are stubbed', (live, stubbed) => {
    const program = programOf({ ...undone({ tool: 'pay' }), b: call('charge') })
    expect(Object.keys(withStubs(program, [], live).stubs).sort()).toEqual(stubbed)
  })

  const answer = (kind, accepts, gates, real = false) =>
    answerFor([{ gates }], { kind, accepts, node: 'a', tool: null, schema: null }, { input: {}, asked: 1, real })

  it('an effect is repeated by default only if it is a stub', () => {
    const accepts = ['approve', 'respond', 'reject']
    expect(answer('repeat', accepts, []).decision).toBe('approve')
    expect(answer('repeat', accepts, [], true).decision).toBe('reject')
  })

  it('an answer that the approval does not take is passed over', () => {
    const [yes, pick] = [{ decision: 'approve' }, { decision: 'respond', value: 'pay' }]
    expect(answer('escalation', ['respond', 'reject'], [yes, pick])).toEqual(pick)
    expect(answer('escalation', ['respond', 'reject'], [yes])).toEqual({
      decision: 'reject',
      comment: expect.stringContaining('takes respond, reject'),
    })
  })
})
