import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { compileGraph } from '../../core/compile/compile.js'
import { toMermaid } from '../../core/compile/mermaid.js'
import { withDefaults } from '../../core/computations/input-defaults.js'
import { render } from '../../core/expression/template.js'
import { and, at, choose, codeCheck, eq, expr, graph, gt, has, not, or, text, z } from '../../sdk/index.js'
import { checked, everything, line, note } from './types/graphs.js'

function compiled(source, environment = {}) {
  const result = compileGraph(source, environment)
  expect(result.errors).toBeUndefined()
  return result
}

/** What a run would make of the value that `build` gives. */
function evaluated(build, input = {}) {
  const { plan } = compiled(graph('g', {}, (g) => void g.value('v', build(g))).definition)
  return render(plan.nodes[0].value, { input })
}

const EVERYTHING = `
name: everything
description: Has \${{ every }} field.
input:
  type: object
  properties: { repo: { type: string }, prices: { type: array, items: { type: number } }, cc: { type: string } }
  required: [repo, prices]
budget: { tokens: 1000, time: 1h }
concurrency: 2
workspace: { repo: "\${{ input.repo }}", write: [src/**] }
undo: failure
notes: shared
learn: { into: pick }
state: { tags: { reducer: union }, spent: { reducer: sum } }
nodes:
  pick:
    type: agent
    instructions: Be brief.
    prompt: "Visit \${{ visit }} of \${{ run.id }}: \${{ coalesce(feedback, 'none') }}"
    tools: [recall, graph.line, rooms.*, ask_user]
    schema:
      type: object
      properties: { room: { type: string }, tags: { type: array, items: { type: string } } }
      required: [room, tags]
    params: { temperature: 0 }
    limits: { turns: 5 }
    memory: thread
    reflect: true
    rules: [{ tool: recall, require: caller.name == args.id, expected: a note of your own }]
    handoffs: { billing: { description: Bills., instructions: "For \${{ input.repo }}", tools: [recall] } }
    gate: { title: "\${{ tool }} on \${{ args.id }}" }
    checks:
      - { assert: "size(calls) > 0 && (output.room == 'a' || !output.tags.contains('b'))", expected: a }
      - { tool: rooms.get, args: { name: "\${{ output.room }}" }, assert: result.seats <= 9, saw: "\${{ result }}" }
      - { command: [npm, test, "\${{ output.room }}"], fence: [src/**] }
      - { judge: "It suits \${{ input.repo }}.", model: large }
    writes: { tags: "\${{ output.tags }}", spent: 1 }
    retry: { attempts: 2 }
    timeout: 5m
    onError: escalate
  lines:
    type: map
    over: input.prices
    concurrency: 2
    node: { type: graph, graph: line, input: { price: "\${{ item }}", count: "\${{ index }}" } }
  route:
    type: router
    routes:
      - if: nodes.lines[0].total < 1
        to: { back: lines, max: 2, items: [0], feedback: "\${{ item }} at \${{ index }}" }
      - { if: has(input.cc), to: ask-first }
    default: end
  ask-first:
    type: approval
    title: Book \${{ nodes.pick.room }}?
    show: { tags: "\${{ state.tags }}" }
    schema: { type: object, properties: { words: { type: number } }, required: [words] }
    gate: { approvers: [finance], remind: 4h, escalate: { after: 1d, approvers: ["\${{ nodes.pick.room }}"] } }
    onReject: { back: pick, max: 3, feedback: "\${{ error.comment }}" }
  send:
    type: tool
    tool: send
    args: { to: "\${{ coalesce(input.cc, 'team') }}", words: "\${{ nodes['ask-first'].value.words }}" }
    needs: [route]
    if: true
    gate: { approvals: "\${{ args.words > 100 ? 2 : 1 }}" }
    undo: { tool: recall, args: { id: "\${{ result.id }}" } }
  reply:
    type: wait
    event: reply-\${{ nodes.send.id }}
    shared: true
    onError: [{ if: "error.code == 'timeout'", to: silence }]
  silence: { type: value, value: "none (\${{ errors.reply.code }})" }
  rest: { type: wait, for: 1s, optional: [reply, silence] }
output: { reply: "\${{ coalesce(nodes.reply.text, nodes.silence) }}", spent: "\${{ state.spent }}" }
`

test('a graph with every type of node, and zod schemas, has the version of its YAML form', () => {
  const [built, written] = [compiled(everything.definition), compiled(EVERYTHING)]
  expect(built.plan).toEqual(written.plan)
  expect(built.version).toBe(written.version)
  expect(everything.subgraphs).toEqual([line])
})

describe('text stays text', () => {
  const pieces = ['${{', '}}', '$', '{', ' ', '\n', "'", '"', '\\', 'input.x', '//', '\u0001', 'é😀', 'in', '0']
  const awkward = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(''))

  test('in a value, a text, an expression and a key', () => {
    const holds = (a, b) => {
      const build = (g) => [
        a,
        text`${a}${b}`,
        text`${a}${g.input.x}${b}`,
        expr`${a} + ${b}`,
        choose(true, text`${a}${g.input.x}`, { [a]: b }),
        g.input.keys[a],
      ]
      const input = { x: 7, keys: { [a]: 1 } }
      expect(evaluated(build, input)).toEqual([a, a + b, `${a}7${b}`, a + b, `${a}7`, 1])
    }
    fc.assert(fc.property(awkward, awkward, holds), {
      seed: 1,
      numRuns: 100,
      examples: [
        [' ${{ ', ''],
        ['$', '{{'],
        ['', ''],
      ],
    })
  })
})

test('helpers keep their grouping, and a raw expression is one operand', () => {
  const build = ({ input: { yes, no, n, list } }) => [
    and(or(yes, no), no),
    not(and(yes, no)),
    eq(gt(n, -1), yes),
    expr`${expr`${n} + 1 // a comment`} * 2`,
    choose(choose(yes, no, yes), 1, 2),
    at(list, n),
    expr`${list}.map(item, item + ${at(list, 0)})[${n}]`,
    text`${text`(${list})`} ${{ n }} ${[1]}`,
  ]
  const input = { yes: true, no: false, n: 1, list: ['a', 'b'] }
  expect(evaluated(build, input)).toEqual([false, true, true, 4, 2, 'b', 'ba', '(["a","b"]) {"n":1} [1]'])
})

describe('what would quietly give another graph fails at load', () => {
  const branch = (flag) => (flag ? 'a' : 'b')
  let leaked
  test.each([
    ['a template literal', (g) => `To ${g.input.to}`, /input\.to has no value.*text`/],
    ['arithmetic', (g) => g.input.n + 1, /input\.n has no value/],
    ['a method', (g) => g.input.to.split(' '), /input\.to\.split has no value.*g\.code/],
    ['a spread', (g) => ({ ...g.input }), /input has no value/],
    ['a loop', (g) => [...g.input.list], /g\.map\(\)/],
    ['JSON.stringify', (g) => JSON.stringify(g.input), /has no value/],
    ['?:', (g) => (g.input.ok ? 1 : 2), /tests the reference `g\.input\.ok`.*g\.router/],
    ['&&', ({ input: { ok } }) => [ok && 1, ok], /tests the reference `ok`/],
    ['the right of &&', ({ input: { ok } }) => [branch && ok ? 1 : 2, ok], /tests the reference `ok`/],
    ['!', ({ input: { ok } }) => [!ok, ok], /tests the reference `ok`/],
    ['??', (g) => g.input.cc ?? 'team', /coalesce\(\)/],
    ['a default', ({ input: { cc = 'team' } }) => cc, /coalesce\(\)/],
    ['===', ({ input: { to } }) => [to === 'a', to], /tests the reference `to`/],
    ['a test in another function', (g) => branch(g.input.ok), /input\.ok is never used.*g\.router/],
    ['a test of the feedback there', (g) => branch(g.feedback), /feedback is never used/],
    ['a test of an item', (g) => g.map('m', [1], (item, each) => each.value(item ? item : 0)), /reference `item`/],
    [
      'a test of a node',
      (g) => {
        const ok = g.value('ok', false)
        if (ok) g.value('then', ok)
      },
      /reference `ok`/,
    ],
    [
      'a test of a condition',
      (g) => {
        const big = gt(g.input.n, 1)
        return [big, big ? 1 : 2]
      },
      /reference `big`/,
    ],
    ['a capture by code', (g) => g.code('c', {}, () => g.input.n), /runs on a worker.*as an argument/],
    ['a capture by a check', (g) => g.value('v', 1, { checks: (output) => [() => output] }), /runs on a worker/],
    ['a check that tests a reference', (g) => g.value('v', 1, { checks: (output) => !output }), /`checks` is a list/],
    ['a condition in a string', (g) => g.value('v', 1, { if: 'input.ok' }), /at v\.if: .*expr`/],
    ['a reference in a fixed field', (g) => g.agent('a', { prompt: '', model: g.input.m }), /at a\.model: .*fixed/],
    ['undefined in a text', () => text`Dear ${undefined}`, /undefined/],
    ['an id twice', (g) => [g.value('v', 1), g.value('v', 2)], /two nodes with the id "v"/],
    ['a field in place of its node', (g) => g.value('b', 1, { needs: [g.value('a', {}).x] }), /the node itself/],
    ['an async function', async (g) => g.value('v', 1), /cannot be async/],
    ['a body of two steps', (g) => g.map('m', [1], (_, each) => each.value(each.value(1))), /one step/],
    [
      'a refinement',
      (g) => g.agent('a', { prompt: '', schema: z.object({ n: z.number().refine(Boolean) }) }),
      /at "n"/,
    ],
    ['a transform', (g) => g.approval('a', { schema: z.string().transform(Number) }), /JSON Schema/],
    [
      'a loop variable with the name of a reference',
      (g) => g.map('m', [1], (price, each) => each.value(expr`[1, 2].filter(item, item > ${price})`)),
      /"item" hides the reference item/,
    ],
    ['a reference in quotes', (g) => expr`${g.input.to} == '${g.input.cc}'`, /input\.cc stands in quotes/],
    ['a value in quotes', (g) => expr`${g.input.to} == "${'ann'}"`, /'ann' stands in quotes/],
    ['has() of a node, which holds even if it is skipped', (g) => has(g.value('v', 1)), /ne\(reference, null\)/],
    ['has() of a failure', (g) => has(g.errorOf(g.value('v', 1))), /errors\.v is always there/],
    [
      "an outer map's item",
      (g) => g.map('m', [[1]], (row, each) => each.map(row, (_, inner) => inner.value(row))),
      /outer map/,
    ],
    ["another graph's input", (g) => graph('inner', {}, (h) => h.value('v', g.input)), /belongs to the graph "g"/],
    [
      'an output outside its node',
      (g) => {
        g.value('a', 1, {
          checks: (output) => {
            leaked = output
            return []
          },
        })
        return leaked
      },
      /outside the function/,
    ],
  ])('%s', (_, build, message) => {
    expect(() => graph('g', {}, build)).toThrow(message)
  })

  test("the error's stack starts at the user's line", () => {
    for (const build of [(g) => `${g.input.to}`, (g) => branch(g.input.ok)]) {
      const stack = expect.stringMatching(/^.*\n.*graph\.test\.ts/)
      expect(() => graph('g', {}, build)).toThrow(expect.objectContaining({ stack }))
    }
  })

  test('a reference that reached a function by another way fails when that is called', () => {
    const adder = (reference) => (args) => args.n + reference.more
    const { functions } = graph('g', {}, (g) => g.code('c', { n: 1 }, adder(g.input)))
    expect(() => functions[0].run({ n: 1 })).toThrow(/used after the graph "g" was built.*as an argument/)
  })

  test('JavaScript may still decide by its own values, and a function by its arguments', () => {
    const build = (review) => (g) => {
      const { n } = g.input
      const approval = review ? g.approval('review') : undefined
      let last = n
      if (!review) last = undefined
      const sign = g.code('sign', { n }, ({ n }) => (n ? 1 : 0), { needs: approval && [approval] })
      return [sign, last ?? null, [0, 1].map((n) => n || 2)]
    }
    expect(Object.keys(graph('g', {}, build(true)).definition.nodes)).toEqual(['review', 'sign'])
    expect(Object.keys(graph('g', {}, build(false)).definition.nodes)).toEqual(['sign'])
  })
})

describe('a zod schema', () => {
  const inputOf = (field) => graph('g', { input: z.object({ field }) }, (g) => g.value('v', 1)).definition.input
  const counted = z.object({ count: z.number().default(1) })
  const tree = z.object({ size: z.number().default(1), parts: z.lazy(() => z.array(tree)) })

  test.each([
    ['a default in a nullable object', counted.nullable(), /"field\.count" would not be filled/],
    ['a default in a union', z.union([counted, z.string()]), /would not be filled/],
    ['a default in a record', z.record(z.string(), counted), /would not be filled/],
    ['a default in a tuple', z.tuple([counted]), /would not be filled/],
    ['a default in a schema with an id', counted.meta({ id: 'Counted' }), /would not be filled/],
    ['a default in a recursive schema', tree, /would not be filled/],
    ['a computed default', z.string().default(() => crypto.randomUUID()), /"field" is computed/],
    ["a pattern's flags", z.string().regex(/^eur$/i), /flags of \/\^eur\$\/i at "field"/],
    ["a URL's host", z.url({ hostname: /^example\.com$/ }), /hostname/],
    ['a format that is a function', z.stringFormat('even', (text) => text.length % 2 === 0), /format "even"/],
    ['a token', z.jwt(), /format "jwt"/],
  ])('is refused for %s, which a run would go without', (_, field, message) => {
    expect(() => inputOf(field)).toThrow(message)
  })

  test('may have the formats and defaults that a run keeps', () => {
    const field = z.object({
      lines: z.array(counted).default(() => [{ count: 2 }]),
      cc: z.email().nullable().default(null),
      order: counted.prefault({}),
      default: z.union([z.url(), z.hex(), z.object({ default: z.string().regex(/^é$/u) })]),
    })
    expect(withDefaults(inputOf(field), { field: { lines: [{}], default: 'a' } })).toEqual({
      field: field.parse({ lines: [{}], default: 'a' }),
    })
  })
})

describe('a function', () => {
  const usual = {
    input: z.object({ order: z.object({ dollars: z.number() }), cents: z.number() }),
    args: (input) => ({ order: input.order }),
    run: ({ order }) => order,
    read: (result) => result,
  }
  function nameWith(change) {
    const { input, args, run, options, read } = { ...usual, ...change }
    return graph('g', { input }, (g) => read(g.code('c', args(g.input), run, options))).functions[0].name
  }

  test.each([
    ['its text', { run: () => 1 }],
    ['its options', { options: { timeout: '5m', description: 'Counts.' } }],
    ['an input that it is not given', { input: usual.input.extend({ more: z.string() }) }],
    ['the wording of a schema', { input: z.object({ order: usual.input.shape.order.describe('An order.') }) }],
  ])('keeps its name through a change to %s', (_, change) => expect(nameWith(change)).toBe(nameWith({})))

  test.each([
    ["an argument's name", { args: (input) => ({ purchase: input.order }) }],
    ["an argument's source", { args: (input) => ({ order: input.cents }) }],
    ['a field inside an argument', { input: z.object({ order: z.object({ cents: z.number() }) }) }],
    ['what is read of its result', { read: (result) => result.total }],
    ['its version', { options: { version: 2 } }],
  ])('gets another name from a change to %s', (_, change) => expect(nameWith(change)).not.toBe(nameWith({})))

  describe.each([
    ['a node', (g, source) => source(g)],
    ['a value', (g, source) => g.value('v', { price: source(g) })],
    ['a subgraph', (g, source) => g.graph('s', graph('s', {}, source), {})],
    [
      'a subgraph without an output',
      (g, source) =>
        g.graph(
          's',
          graph('s', {}, (h) => void source(h)),
          {},
        ),
    ],
    [
      'the state',
      (g, source) => {
        g.value('v', source(g), { writes: (output) => ({ price: output }) })
        return g.state.price
      },
    ],
  ])('whose argument comes through %s', (_, through) => {
    const nameFor = (source) =>
      graph('g', { state: { price: { reducer: 'replace' } } }, (g) =>
        g.code('c', { price: through(g, source) }, () => 1),
      ).functions.at(-1).name
    const priced = (unit) => z.object({ [unit]: z.number() })

    test.each([
      ["an agent's schema", (unit) => (g) => g.agent('a', { prompt: '', schema: priced(unit) })],
      ["a tool's output", (unit) => (g) => g.tool('a', { name: 'quote', output: priced(unit) }, {})],
      ["a function's version", (unit) => (g) => g.code('a', {}, () => 1, { version: unit.length })],
    ])('gets another name from a change to %s', (_, sourceIn) => {
      expect(nameFor(sourceIn('dollars'))).toBe(nameFor(sourceIn('dollars')))
      expect(nameFor(sourceIn('cents'))).not.toBe(nameFor(sourceIn('dollars')))
    })
  })

  test('that is added as a check takes the name of no earlier one', () => {
    const names = (checks) => graph('g', {}, (g) => g.value('v', 1, { checks })).functions.map(({ name }) => name)
    const [before] = names([() => true])
    expect(names([() => false, codeCheck({}, () => true)])).not.toContain(before)
  })

  test('is drawn, and is refused where no worker has it or it is given other arguments', () => {
    expect(toMermaid(compiled(note.definition).plan)).toContain('n1[\\"words<br/>code"\\]')
    const messages = (definition, functions) =>
      compileGraph(definition, {
        catalogue: { tools: [], models: [{ name: 'default' }], policies: [], functions },
      }).errors?.map(({ path, message }) => `${path}: ${message}`)
    expect(messages(checked.definition, checked.functions)).toBeUndefined()
    expect(messages(checked.definition, checked.functions.slice(1))).toEqual([
      `nodes.draft.checks[0].function: no worker has the function "${checked.functions[0].name}"`,
    ])
    const edited = JSON.stringify(checked.definition).replace('"word":', '"text":')
    expect(messages(edited, checked.functions)).toEqual(['nodes.lengths.node.args: the function takes { word }'])
  })
})
