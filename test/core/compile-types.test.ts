import { describe, expect, it } from 'vitest'
import { z } from 'zod'
import { compileGraph } from '../../core/compile/compile.js'
import { link } from '../../core/compile/link.js'
import { Toolbox } from '../../harness/tools/toolbox.js'
import { agent, call, catalogue as common, map, value } from './compile-support.js'

const text = { type: 'string' }
const open = (properties, more = {}) => ({ type: 'object', properties, required: Object.keys(properties), ...more })
const closed = (properties) => open(properties, { additionalProperties: false })
const list = (items) => ({ type: 'array', items })
const $ = (expression) => `\${{ ${expression} }}`

const define = (name, input, more = {}) => ({ name, description: '', risk: 'reversible', input, run() {}, ...more })
const mail = z.object({ to: z.string(), copies: z.int().default(1), tone: z.enum(['warm', 'formal']).optional() })
const lenient = z.object({
  coerced: z.coerce.number(),
  described: z.coerce.number().describe('A number.').nullable(),
  caught: z.string().catch('none'),
  prepared: z.preprocess((given) => String(given), z.string()),
  piped: z.coerce.string().transform((given) => given.length),
  inner: z.array(z.object({ n: z.coerce.number().min(1) })).optional(),
  plain: z.string().optional(),
})
const foreign = { '~standard': { validate: (value) => ({ value }), jsonSchema: { input: () => open({ to: text }) } } }
const definitions = [
  define('mail', mail, { output: z.strictObject({ id: z.string() }) }),
  define('look', z.object({}), { risk: 'read', output: z.object({ found: z.boolean() }) }),
  define('dated', z.object({}), { output: z.strictObject({ at: z.coerce.date(), n: z.custom(() => true) }) }),
  define('strict', closed({ rows: list(closed({ sku: text })) })),
  define('lenient', lenient),
  define('foreign', foreign),
]
const { specs } = await new Toolbox(definitions, [], { discover: async () => ({ tools: [], problems: [] }) }).list([])
const catalogue = { ...common, tools: [...common.tools, ...specs] }

const total = {
  input: open({ price: { type: 'number' }, count: { type: 'number', default: 1 } }),
  nodes: { sum: value($('input.price * input.count')) },
}
const subgraphs = { total: { ...total, output: { total: $('nodes.sum') } }, bare: total }
const graphs = (name) => subgraphs[name] && compileGraph(subgraphs[name], { name }).plan
const input = closed({
  n: { type: 'number' },
  to: text,
  rows: list(closed({ sku: text })),
  loose: open({ name: text }),
})
const a = agent({ schema: { type: 'object', properties: { ready: { type: 'boolean' }, mood: { enum: ['glad'] } } } })

const compile = (nodes, more) =>
  compileGraph({ input, nodes: { a, ...nodes }, ...more }, { name: 'g', catalogue, graphs })
const said = (problems = []) =>
  problems
    .filter(({ message }) => !message.startsWith('nothing uses'))
    .map(({ path, message, remedy }) => `${path}: ${message} | ${remedy}`)
const send = (args, more) => call('mail', { args: { to: 'x', ...args }, ...more })
const reads = (expression, more) => value($(expression), more)

describe('a misspelt field of an agent’s answer is refused in', () => {
  const slip = $('nodes.a.redy')
  const back = (more) => ({ back: 'm', max: 1, ...more })
  it.each([
    ['value.x[1]', value({ x: [1, `Is it ${slip}?`] })],
    ['if', value(1, { if: slip })],
    ['writes.k', value(1, { writes: { k: slip } })],
    ['prompt', agent({ prompt: slip })],
    ['instructions', agent({ instructions: slip })],
    ['images', agent({ images: slip })],
    ['files', agent({ files: slip })],
    ['handoffs.h.instructions', agent({ handoffs: { h: { description: 'H', instructions: slip } } })],
    ['args.to', send({ to: slip })],
    ['gate.title', send({}, { gate: { title: slip } })],
    ['gate.escalate.after', send({}, { gate: { escalate: { after: slip, approvers: ['x'] } } })],
    ['routes[0].if', { type: 'router', routes: [{ if: slip, to: 'end' }], default: 'end' }],
    ['default.feedback', { type: 'router', routes: [{ if: true, to: 'end' }], default: back({ feedback: slip }) }],
    ['title', { type: 'approval', title: slip }],
    ['show', { type: 'approval', show: slip }],
    ['onReject.items', { type: 'approval', onReject: back({ items: slip }) }],
    ['onError[0].if', value(1, { onError: [{ if: slip, to: 'end' }] })],
    ['onError.feedback', value(1, { onError: back({ feedback: slip }) })],
    ['over', map(value(), { over: slip })],
    ['node.node.value', map(map(value(slip), { over: [1] }), { over: [1] })],
    ['input.price', { type: 'graph', graph: 'total', input: { price: slip } }],
    ['for', { type: 'wait', for: slip }],
    ['event', { type: 'wait', event: slip }],
    ['checks[0].assert', value(1, { checks: [{ assert: slip }] })],
    ['checks[0].args.x', value(1, { checks: [{ tool: 'look', args: { x: slip } }] })],
    ['checks[0].command[1]', value(1, { checks: [{ command: ['ls', slip] }] })],
    ['checks[0].judge', value(1, { checks: [{ judge: slip }] })],
  ])('%s', (path, b) => {
    const nodes = { m: map(value(), { over: [1] }), b: { ...b, needs: ['m'] } }
    expect(said(compile(nodes, { state: { k: { reducer: 'append' } } }).errors)).toEqual([
      expect.stringContaining(
        `nodes.b.${path}: the schema of \`nodes.a\` lists no field "redy" | did you mean "ready"?`,
      ),
    ])
  })
})

it('a misspelt argument in an agent’s rule is named', () => {
  const rules = [{ tool: 'mail', require: 'args.copeis < 3', expected: 'few copies' }]
  expect(said(compile({ b: agent({ tools: ['mail'], rules }) }).warnings)).toEqual([
    expect.stringMatching(/^nodes.b.rules\[0].require: .*did you mean "copies"/),
  ])
})

describe('is refused', () => {
  const rows = (node, more) => map(node, { over: 'input.rows', ...more })
  const undo = (args) => ({ undo: { tool: 'mail', args } })
  it.each([
    ['args.to: mail takes a string as "to", and this is a number', { b: send({ to: 5 }) }],
    ['args.to: mail takes a string', { b: send({ to: $('input.n + 1') }) }],
    ['args.to: mail takes a string', { c: reads('size(input.to)'), b: send({ to: $('nodes.c') }) }],
    ['mail takes a whole number as "copies", and this is 1.5', { b: send({ copies: 1.5 }) }],
    ['and this is a string', { b: send({ copies: `${$('input.n')}0` }) }],
    ['"warm" or "formal" as "tone", and this is "worm" | did you mean "warm"', { b: send({ tone: 'worm' }) }],
    ['b.args: mail requires "to"', { b: call('mail') }],
    ['b.args: book requires "room"', { b: call('book', { args: { day: 1 } }) }],
    ['b.args: mail requires "to"', { b: call('mail', { args: $('input.rows[0]') }) }],
    ['args.rows[1].sku: strict takes a string', { b: call('strict', { args: { rows: [{ sku: 'a' }, { sku: 1 }] } }) }],
    ['args.extra: strict takes no "extra"', { b: call('strict', { args: { rows: [], extra: 1 } }) }],
    ['args.plain: lenient takes a string', { b: call('lenient', { args: { plain: 1 } }) }],
    ['output.x: `input` has no field "too" | did you mean "to"', {}, { output: { x: $('input.too') } }],
    ['workspace.repo: `input` has no field', {}, { workspace: { repo: $('input.repo') } }],
    ['`nodes.c` has no field "idd"', { c: send(), b: reads('nodes.c.idd') }],
    ['`nodes.c` has no field "on"', { c: call('dated'), b: reads('nodes.c.on') }],
    ['`nodes.c` is a string, and has no field "ready"', { c: agent(), b: reads('nodes.c.ready') }],
    [
      '`nodes.c` has no field "y"',
      { c: value({ x: 1 }, { if: 'input.n > 1' }), b: reads('nodes.c.y', { optional: ['c'] }) },
    ],
    ['is a list, and has no field "length" | size(x)', { b: reads('input.rows.length') }],
    ['has no field "y"', { b: reads("input.rows.map(row, {'x': row.sku})[0].y") }],
    ['`x` has no field "skew"', { b: reads('cel.bind(x, input.rows[input.n], x.skew)') }],
    ['`item` has no field "skew"', { b: rows(reads('item.skew')) }],
    ['`nodes.c[0]` has no field "y"', { c: rows(value({ x: $('item') })), b: reads('nodes.c[0].y') }],
    [
      'feedback: `item` has no field',
      {
        c: rows(value()),
        b: { type: 'approval', needs: ['c'], onReject: { back: 'c', max: 1, feedback: $('item.x') } },
      },
    ],
    ['`output` has no field "idd"', { b: send({}, { checks: [{ assert: "output.idd == ''" }] }) }],
    [
      '`result` has no field "idd"',
      { b: value(1, { checks: [{ tool: 'mail', args: { to: '' }, assert: 'result.idd' }] }) },
    ],
    ['gate.title: `args` has no field "too"', { b: send({}, { gate: { title: $('args.too') } }) }],
    ['undo.args.to: `result` has no field "idd"', { b: send({}, undo({ to: $('result.idd') })) }],
    ['undo.args.to: mail takes a string', { b: send({}, undo({ to: 1 })) }],
    ['did you mean "message"', { b: reads('errors.a.mesage') }],
    ['did you mean "comment"', { c: { type: 'approval' }, b: reads('nodes.c.coment') }],
    [
      '`nodes.c.value` has no field',
      { c: { type: 'approval', schema: closed({ x: text }) }, b: reads('nodes.c.value.y') },
    ],
    ['`nodes.c` is null', { c: { type: 'wait', for: '1s' }, b: reads('nodes.c.x') }],
    ['input.price: total takes a number', { b: { type: 'graph', graph: 'total', input: { price: '4' } } }],
    ['b.input: total requires "price"', { b: { type: 'graph', graph: 'total' } }],
    ['did you mean "total"', { c: { type: 'graph', graph: 'total', input: { price: 4 } }, b: reads('nodes.c.totl') }],
    ['did you mean "sum"', { c: { type: 'graph', graph: 'bare', input: { price: 4 } }, b: reads('nodes.c.sun') }],
    ['if: a condition takes true or false, and this is a list', { b: value(1, { if: 'input.rows' }) }],
    ['`over` takes a list, and this is a string', { b: map(value(), { over: 'input.to' }) }],
    ['`sum` takes a number', { b: value('x', { writes: { k: $('output') } }) }, { state: { k: { reducer: 'sum' } } }],
  ])('%s', (words, nodes, more) => expect(said(compile(nodes, more).errors)).toEqual([expect.stringContaining(words)]))
})

describe('only gets a warning, since it may work', () => {
  const told = (more) => ({ c: { ...a, ...more }, b: reads('nodes.c.redy') })
  it.each([
    ['a near miss in an open input', 'did you mean "name"', { b: reads('input.loose.nmae') }],
    ['a near miss in a result, which zod does not strip', '"found"', { c: call('look'), b: reads('nodes.c.fond') }],
    ['a field that the prompt asks for', '"ready"', told({ prompt: 'Also give "redy".' })],
    ['an answer that invites other fields', '"ready"', told({ schema: { ...a.schema, additionalProperties: true } })],
    ['an unlisted field of an answer', 'it lists ready, mood', { b: reads('nodes.a.summary') }],
    ['an argument that zod would drop', 'did you mean "copies"', { b: send({ copeis: 2 }) }],
    ['has()', '"redy"', { b: reads('has(nodes.a.redy)') }],
    ['coalesce()', 'no field "x"', { b: reads('coalesce(input.x, 1)') }],
    ['one side of ||', '"redy"', { b: reads('input.n > 1 || nodes.a.redy') }],
    ['one branch of ?:', '"redy"', { b: reads('input.n > 1 ? nodes.a.redy : 1') }],
    ['a read that another field guards', 'no field "x"', { b: reads('input.x', { if: "'x' in input" }) }],
    ['a loop’s variable', 'did you mean "sku"', { b: reads('input.rows.sortBy(r, r.sku).map(row, row.skew)') }],
    ['one of `calls`', 'no field "name"', { b: agent({ checks: [{ assert: "calls.all(c, c.name == 'x')" }] }) }],
    [
      'what a filter leaves',
      'no field "x"',
      { b: map(reads('item.x'), { over: 'input.rows.filter(r, r.sku == "")' }) },
    ],
    ['a node with an error route', 'takes a string', { b: send({ to: 1 }, { onError: 'end' }) }],
    ['a node that is switched off', 'takes a string', { b: send({ to: 1 }, { if: false }) }],
    ['an item that may fail', 'takes a string', { b: map(send({ to: 1 }), { over: [1], tolerate: 1 }) }],
    [
      'an output that a person may give',
      'no field "x"',
      { c: send({}, { onError: 'escalate' }), b: reads('nodes.c.x') },
    ],
    [
      'a list that may be empty',
      'takes a map',
      { b: call('strict', { args: { rows: $('input.rows.map(r, r.sku)') } }) },
    ],
    ['what a check says it saw', '"redy"', { b: value(1, { checks: [{ assert: true, saw: $('nodes.a.redy') }] }) }],
    ['a word outside an enum', 'never "gald" | did you mean "glad"', { b: reads("nodes.a.mood == 'gald'") }],
    ['an unknown error code', 'did you mean "timeout"', { b: reads("errors.a.code == 'timout'") }],
    [
      'the items of a state key',
      'no field "y"',
      { c: value({ x: 1 }, { writes: { k: $('output') } }), b: reads('state.k.map(each, each.y)') },
      { state: { k: { reducer: 'append' } } },
    ],
  ])('%s', (_, words, nodes, more) => {
    const { errors, warnings } = compile(nodes, more)
    expect([said(errors), said(warnings)]).toEqual([[], [expect.stringContaining(words)]])
  })
})

describe('passes without a word', () => {
  const from = (schema, expression) => [{ b: send({ to: $(expression) }) }, { input: schema }]
  const tree = { $ref: '#/$defs/tree', $defs: { tree: closed({ name: text, kids: list({ $ref: '#/$defs/tree' }) }) } }
  const converted = { coerced: '5', described: '5', caught: 5, prepared: 5, piped: 5, inner: [{ n: '5' }] }
  it.each([
    ['a number for an integer', { b: send({ copies: $('input.n / 2') }) }],
    ['a string for an enum', { b: send({ tone: $('input.to') }) }],
    ['an unlisted field of an open input', { b: reads('input.loose.title') }],
    ['what zod converts', { b: call('lenient', { args: converted }) }],
    ['a schema of another library, which may convert', { b: call('foreign', { args: { to: 5 } }) }],
    ['dyn()', { b: reads('dyn(nodes.a).redy') }],
    ['a constant that is compared with another', { c: value('test'), b: reads("nodes.c == 'live'") }],
    ['a skipped node’s null', { c: value(1, { if: 'input.n > 1' }), b: send({ to: $('string(nodes.c)') }) }],
    ['a field of one member of a union', ...from({ oneOf: [closed({ x: text }), closed({ y: text })] }, 'input.y')],
    ['a field of one part of allOf', ...from({ allOf: [open({ names: text }), open({ name: text })] }, 'input.name')],
    ['a nullable field', ...from(closed({ x: { type: ['string', 'null'] } }), 'input.x')],
    ['a patterned field', ...from({ ...closed({}), patternProperties: { '^x': text } }, 'input.x1')],
    ['an item of a tuple', ...from({ type: 'array', prefixItems: [text], items: { type: 'number' } }, 'input[0]')],
    ['a recursive schema', ...from(tree, 'input.kids[0].kids[1].name')],
    ['a `needs` between two effects', { c: send(), b: map(send(), { over: [1], needs: ['c'] }) }],
  ])('%s', (_, nodes, more) => {
    const { errors, warnings } = compile(nodes, more)
    expect([...said(errors), ...said(warnings)]).toEqual([])
  })

  it('and zod does take what it is said to convert', () => expect(lenient.safeParse(converted).success).toBe(true))

  it('but not a slip deep in a recursive schema', () => {
    expect(said(compile(...from(tree, 'input.kids[0].kids[1].nam')).errors)).toEqual([
      expect.stringContaining('"name"'),
    ])
  })

  it('but not a `needs` between an effect and a read', () => {
    const { warnings } = compile({ c: call('look'), b: send({}, { needs: ['c'] }) })
    expect(said(warnings)).toEqual([expect.stringContaining('reads nothing')])
  })
})

it('links a stored graph that would now be refused, and pins its tools without their types', () => {
  const definition = { name: 'g', nodes: { b: send({ to: 5 }), c: call('lenient') } }
  const stored = compileGraph(definition, { checksTypes: false })
  expect(compileGraph(definition, { catalogue }).ok).toBe(false)
  const { program } = link({ name: 'g', ...stored }, new Map(), catalogue)
  expect(Object.keys(program.tools)).toEqual(['mail', 'lenient'])
  expect(Object.values(program.tools).filter((tool) => 'output' in tool || 'accepts' in tool)).toEqual([])
})

describe('comes to an end', () => {
  it('on 1,000 nodes that each hold the one before twice, and finds the slip in the last', () => {
    const nodes = { n0: value({ leaf: 1 }) }
    for (let n = 1; n < 997; n++) nodes[`n${n}`] = value({ l: $(`nodes.n${n - 1}`), r: $(`nodes.n${n - 1}`) })
    const pair = { anyOf: [open({ l: { $ref: '#' }, r: { $ref: '#' } }), open({ r: { $ref: '#' } })] }
    const tools = [{ ...specs[0], name: 'pair', input: pair, accepts: undefined }]
    Object.assign(nodes, { b: call('pair', { args: $('nodes.n996') }), c: reads('nodes.n996.l.r.x') })
    const { errors } = compileGraph({ nodes }, { name: 'g', catalogue: { ...catalogue, tools } })
    expect(said(errors)).toEqual([expect.stringContaining('nodes.c.value: `nodes.n996.l.r` has no field "x"')])
  })

  it('on a schema whose unions and intersections multiply', () => {
    const ref = (n) => ({ $ref: `#/$defs/d${n % 30}` })
    const either = (n) => ({ anyOf: [open({ x: ref(n + 1) }), open({ x: ref(n + 2) })] })
    const $defs = Object.fromEntries(
      Array.from({ length: 30 }, (_, n) => [`d${n}`, { allOf: [either(n), either(n + 2)] }]),
    )
    expect(compile({ b: reads(`input${'.x'.repeat(90)}`) }, { input: { ...ref(0), $defs } }).errors).toBeUndefined()
  })
})
