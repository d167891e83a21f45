// Draws schemas, values that meet them, and expressions. The real interpreter and validator say which graphs work.

import fc from 'fast-check'
import { expect, it } from 'vitest'
import { compileGraph } from '../../core/compile/compile.js'
import { ExpressionError, evaluate } from '../../core/expression/evaluate.js'
import { validate } from '../../core/schema/validate.js'

const SEED = 20_260_101
const NAMES = ['name', 'nmae', 'rows']
const name = fc.constantFrom(...NAMES)
const scalar = fc.constantFrom(null, true, false, 0, 1, 1.5, 'name', 'x')
const json = fc.letrec((tie) => ({
  value: fc.oneof({ maxDepth: 2 }, scalar, fc.tuple(tie('value')), fc.dictionary(name, tie('value'), { maxKeys: 2 })),
})).value

// Each comes with values that are likely to meet it.
const simple = fc.constantFrom(
  [{ type: 'string' }, fc.constantFrom('name', 'x')],
  [{ type: 'integer' }, fc.constantFrom(0, 1)],
  [{ type: 'number' }, fc.constantFrom(0, 1, 1.5)],
  [{ type: ['boolean', 'null'] }, fc.constantFrom(true, false, null)],
  [{ type: 'string', nullable: true }, fc.constantFrom('x', null)],
  [{ enum: ['x', 1] }, fc.constantFrom('x', 1)],
  [{ const: { name: 'x' } }, fc.constant({ name: 'x' })],
  [{ $ref: '#/$defs/chain' }, fc.constantFrom({ name: 'x' }, { name: 'x', rows: [{ name: 'name' }] })],
  [{}, json],
)
const $defs = {
  chain: {
    type: 'object',
    properties: { name: { type: 'string' }, rows: { type: 'array', items: { $ref: '#/$defs/chain' } } },
    additionalProperties: false,
  },
}

function objectOf([fields, required, others, typed]) {
  const pick = (part) => Object.fromEntries(Object.entries(fields).map(([key, field]) => [key, field[part]]))
  const schema = { ...typed, properties: pick(0), required: required.filter((key) => key in fields), ...others }
  const listed = fc.record(pick(1), { requiredKeys: schema.required })
  const withOthers = fc.tuple(fc.dictionary(name, json), listed).map(([extra, own]) => ({ ...extra, ...own }))
  return [schema, fc.oneof(listed, withOthers)]
}

const drawn = fc.letrec((tie) => ({
  object: fc
    .tuple(
      fc.dictionary(name, tie('any'), { minKeys: 1, maxKeys: 3 }),
      fc.subarray(NAMES),
      fc.constantFrom(
        {},
        { additionalProperties: false },
        { additionalProperties: false },
        { additionalProperties: { type: 'number' } },
        { additionalProperties: false, patternProperties: { '^n': {} } },
      ),
      fc.constantFrom({ type: 'object' }, {}),
    )
    .map(objectOf),
  any: fc.oneof(
    { maxDepth: 2 },
    simple,
    tie('object'),
    tie('any').map(([items, values]) => [{ type: 'array', items }, fc.array(values, { maxLength: 2 })]),
    fc
      .tuple(fc.constantFrom('anyOf', 'oneOf', 'allOf'), tie('any'), tie('any'))
      .map(([keyword, a, b]) => [{ [keyword]: [a[0], b[0]] }, fc.oneof(a[1], b[1])]),
  ),
}))

const FORMS =
  `A.N|A.N|A.N|A.N.N|A[0]|A[B]|has(A.N)|has(A.N) ? A.N : B|'N' in A|coalesce(A, B)|coalesce(A.N, 'x')|A && B|A || B
|!A|-A|A == B|A + B|A * B|A ? B : C|[A, B]|{'N': A}|{'N': A, 'rows': B}|{A: B}|A.map(v, v.N)|A.map(v, B)|A.map(v, B, C)
|A.filter(v, has(v.N))|A.filter(v, false).map(v, B)|A.exists(v, B)|A.all(v, v.N == B)|A.sortBy(v, 1)|cel.bind(v, A, v.N)
|size(A)|string(A)|type(A)|keys(A)|values(A)|A.flatten()|A.reverse()|A.slice(1)|range(A)|int(A)|max(A, B)|A.join()|dyn(A)`
    .replaceAll('\n', '')
    .split(/(?<![ |])\|/)

function expressionsOver(...variables) {
  const leaf = fc.oneof(
    { arbitrary: fc.constantFrom(...variables), weight: 2 },
    { arbitrary: fc.tuple(fc.constantFrom(...variables), name).map((steps) => steps.join('.')), weight: 4 },
    { arbitrary: fc.oneof(scalar, fc.constant([])).map((value) => JSON.stringify(value)), weight: 1 },
  )
  const fill = ([form, N, A, B, C]) => form.replace(/[ABCN]/g, (slot) => (slot === 'N' ? N : `(${{ A, B, C }[slot]})`))
  return fc.letrec((tie) => ({
    term: fc.oneof(
      { maxDepth: 2 },
      leaf,
      fc.tuple(fc.constantFrom(...FORMS), name, tie('term'), tie('term'), tie('term')).map(fill),
    ),
  })).term
}

/** Undefined if the expression fails. */
function attempt(expression, scope) {
  try {
    return evaluate(expression, scope)
  } catch (error) {
    if (error instanceof ExpressionError) return undefined
    throw error
  }
}

function errorsOf(input, first, second, wanted) {
  const nodes = {
    first: { type: 'value', value: `\${{ ${first} }}` },
    second: { type: 'tool', tool: 'take', args: { arg: `\${{ ${second} }}` } },
  }
  const catalogue = { tools: [{ name: 'take', risk: 'read', input: wanted }], models: [], policies: [] }
  return compileGraph({ input, nodes }, { name: 'g', catalogue }).errors
}

const ROUNDS = Number(process.env.TYPE_ROUNDS ?? 25)

it('never refuses a graph that works on some input that meets its schema', { timeout: ROUNDS * 5000 }, () => {
  const draw = (arbitrary, numRuns, seed = SEED) => fc.sample(arbitrary, { seed, numRuns })
  const firsts = draw(expressionsOver('input'), ROUNDS * 20)
  const seconds = draw(expressionsOver('input', 'nodes.first'), ROUNDS * 20, SEED + 1)
  const counts = { working: 0, refused: 0 }
  for (const [round, [[given, values], [arg]]] of draw(fc.tuple(drawn.object, drawn.any), ROUNDS).entries()) {
    const input = { ...given, $defs }
    const wanted = { type: 'object', properties: { arg }, $defs }
    const inputs = draw(values, 8, round).filter((value) => validate(input, value).length === 0)
    for (const [first, second] of draw(fc.tuple(fc.constantFrom(...firsts), fc.constantFrom(...seconds)), 200, round)) {
      const results = inputs.flatMap((value) => {
        const output = attempt(first, { input: value })
        const result = output === undefined ? undefined : attempt(second, { input: value, nodes: { first: output } })
        return result === undefined ? [] : [{ arg: result }]
      })
      if (results.length === 0) continue
      const fits = results.some((args) => validate(wanted, args).length === 0)
      // Whatever the expressions give, a tool that takes anything takes it.
      const errors = errorsOf(input, first, second, fits ? wanted : {})
      expect(errors, JSON.stringify({ input, first, second, arg, inputs })).toBeUndefined()
      counts.working++
      if (!fits && errorsOf(input, first, second, wanted)) counts.refused++
    }
  }
  // A checker that refused nothing would pass the rest.
  expect(Math.min(counts.working, counts.refused), JSON.stringify(counts)).toBeGreaterThan(ROUNDS * 5)
})
