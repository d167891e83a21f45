// What a form holds, what it sends for that, and what it says. test/e2e/forms.test.ts has the controls.

import fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { withFilesNamed } from '../../console/approvals/file-origins.js'
import { briefOf } from '../../console/format.js'
import { inputSchemaOf } from '../../console/graphs/input-schema.js'
import { draftOf, withNewRow, withVariant } from '../../console/ui/fields/draft.js'
import { variantLabel, wordsOf } from '../../console/ui/fields/labels.js'
import { readDraft } from '../../console/ui/fields/reading.js'
import { placeRefusals } from '../../console/ui/fields/refusals.js'
import { shapeOf, variantShapes } from '../../console/ui/fields/shape.js'
import { jsonSchemaOf } from '../../core/schema/standard.js'
import { validate, validateInput } from '../../core/schema/validate.js'
import { within } from '../../core/schema/violations.js'

const start = (schema, value) => draftOf(shapeOf(schema), value, true)
const holding = (field, required = false) => ({
  type: 'object',
  properties: { field },
  required: required ? ['field'] : [],
})
const withField = (form, change) => ({
  ...form,
  rows: [{ ...form.rows[0], draft: { ...form.rows[0].draft, ...change } }],
})
const problemsOf = (draft) => [...readDraft(draft).problems.values()]

const Node = z.object({
  name: z.string(),
  get children() {
    return z.array(Node).optional()
  },
})
const Payment = z.discriminatedUnion('method', [
  z.object({ method: z.literal('card'), last4: z.string().regex(/^\d{4}$/) }),
  z.object({ method: z.literal('bank_transfer'), iban: z.string().min(15) }),
])
const ORDER = jsonSchemaOf(
  z.object({
    to: z.email(),
    due: z.iso.date().nullable(),
    at: z.iso.datetime({ offset: true }).optional(),
    lines: z.array(z.object({ sku: z.string(), count: z.int().min(1) })),
    point: z.tuple([z.number(), z.number()]).optional(),
    headers: z.record(z.string(), z.string()).optional(),
    payment: Payment,
    tree: Node.nullish(),
    id: z.union([z.string(), z.number()]).optional(),
  }),
)
const AN_ORDER = {
  to: 'team@example.com',
  due: null,
  at: '2031-04-09T17:03:00.250+05:30',
  lines: [{ sku: '', count: 2 }],
  point: [0, -1.5],
  headers: { constructor: 'a\r\nb' },
  payment: { method: 'bank_transfer', iban: 'DE02120300000000202051' },
  tree: { name: 'root', children: [{ name: 'leaf', children: [] }] },
  id: '007',
}

test('a value that is not touched is sent as it was, with controls that its schema chose', () => {
  const { value, problems, places } = readDraft(start(ORDER, AN_ORDER))
  expect([value, problems.size]).toEqual([AN_ORDER, 0])
  const paths = ['due', 'at', 'lines[0].count', 'point[1]', 'headers', 'payment.iban', 'tree.children[0].name']
  expect(paths.map((path) => places.get(path).draft.kind)).toEqual([
    'date',
    'moment',
    'number',
    'number',
    'map',
    'text',
    'text',
  ])
})

test('so is any value, also where it does not fit its schema', () => {
  const fields = [
    {},
    { type: 'number' },
    { type: 'string', format: 'date' },
    { enum: [1, 'a'] },
    { type: ['object', 'null'] },
  ]
  const lists = fields.concat({ type: 'string' }).map((items) => ({ type: 'array', items }))
  const value = fc.jsonValue({ maxDepth: 3 }).map((each) => JSON.parse(JSON.stringify(each)))
  fc.assert(
    fc.property(
      fc.constantFrom(...fields, ...lists),
      fc.oneof(value, fc.array(value, { minLength: 51 })),
      fc.boolean(),
      (schema, field, required) => {
        expect(readDraft(start(holding(schema, required), { field })).value).toEqual({ field })
      },
    ),
    { seed: 22, numRuns: 300 },
  )
})

test.each([
  [{ type: 'string', default: 'EUR' }, { text: '' }, ''],
  [{ type: ['number', 'null'], default: 5 }, { text: '' }, null],
  [{ type: 'array', items: { type: 'string' }, default: ['new'] }, { text: '' }, []],
  [{ type: 'array', items: { enum: ['a'] }, default: ['a'] }, { value: [] }, []],
  [{ type: 'array', default: [1] }, { rows: [] }, []],
  [{ type: 'object', default: { a: 1 } }, { rows: [] }, {}],
])('an emptied field is sent empty, and does not run with its default: %j', (field, emptied, sent) => {
  const form = start(holding(field))
  expect(readDraft(form).value).toEqual({ field: field.default })
  expect(readDraft(withField(form, emptied)).value).toEqual({ field: sent })
})

test.each([
  [{ type: 'number', default: 5 }, { text: '' }, 'Fill this in.'],
  [{ type: 'boolean', default: true }, { value: undefined }, 'Choose one.'],
  [{ type: 'string', format: 'date', default: '2031-04-09' }, { text: '' }, 'Fill this in.'],
  [{ type: 'integer' }, { text: '1.5' }, 'Write a whole number.'],
  [{ type: 'number', multipleOf: 0.01 }, { text: '4.355' }, 'Write a number in steps of 0.01.'],
  [{ type: 'number', exclusiveMinimum: 0 }, { text: '0' }, 'Write more than 0.'],
  [{ type: 'string', minLength: 2 }, { text: '🙂' }, 'Write at least 2 characters.'],
])('%j holds the form back at %j', (field, entered, problem) => {
  expect(problemsOf(withField(start(holding(field)), entered))).toEqual([problem])
})

test('a new form sends only what it shows: a required list is empty, a nullable field null, and the rest left out', () => {
  const { value, problems } = readDraft(start(ORDER))
  expect(value).toEqual({ due: null, lines: [] })
  expect([...problems.values()]).toEqual(['Fill this in.', 'Choose one.'])
})

test('the names of a map have to be there, and to differ', () => {
  const map = withNewRow(start({ type: 'object', additionalProperties: { type: ['string', 'null'] } }, { a: 'x' }))
  expect(problemsOf(map)).toEqual(['Give this a name.'])
  expect(problemsOf({ ...map, rows: map.rows.map((row) => ({ ...row, name: 'a' })) })).toEqual([
    'Another field has this name.',
  ])
})

test('choosing another kind drops the fields of the first, and keeps those that both have', () => {
  const shared = { note: z.string() }
  const schema = jsonSchemaOf(z.union(Payment.options.map((option) => option.extend(shared))))
  expect(variantShapes(shapeOf(schema)).map(variantLabel)).toEqual(['Card', 'Bank transfer'])
  const card = start(schema, { method: 'card', last4: '1234', note: 'Late' })
  expect(readDraft(withVariant(card, 1)).value).toEqual({ method: 'bank_transfer', note: 'Late' })
})

test('a schema that refers to itself for ever still gives a form', () => {
  const endless = { type: 'object', required: ['a', 'b'], properties: { a: { $ref: '#' }, b: { $ref: '#' } } }
  expect(new Set(problemsOf(start(endless)))).toEqual(new Set(['Add this.']))
  expect(start({ allOf: [{ $ref: '#' }, { $ref: '#' }] }).kind).toBe('any')
})

test.each([
  [{ to: 'nobody' }, 'input.to', 'Write an e-mail address, such as name@example.com.'],
  [{ payment: { method: 'card', last4: '12' } }, 'input.payment.last4', 'Write 4 digits.'],
  [
    { headers: { 'x y': 1 } },
    'input.headers["x y"]',
    'This is not accepted as it is. Check that its parts go together.',
  ],
])("the server's refusal of %j stands beside that one field", (change, path, words) => {
  const input = { ...AN_ORDER, ...change }
  const { places } = readDraft(start(ORDER, input), 'input')
  const refusals = placeRefusals(places, within('input', validateInput({ input: ORDER }, input)))
  expect([...refusals]).toEqual([[places.get(path).draft, words]])
})

test.each([
  [{ pattern: '^INV-[A-Z]{2}\\d{3,5}$' }, 'Write “INV-”, then 2 capital letters, then 3 to 5 digits.'],
  [{ pattern: '^(a|b)c+$', examples: ['acc'] }, 'This is not written in the way that is expected. For example: acc'],
  [{ pattern: '^ab?\\d$' }, 'This is not written in the way that is expected.'],
])('%j is put in words, or not quoted at all', (limits, words) => {
  const schema = { type: 'string', ...limits }
  expect([...placeRefusals(readDraft(start(schema, 'x')).places, validate(schema, 'x')).values()]).toEqual([words])
})

test('a label is made of the words in a name', () => {
  const names = ['customer_id', 'dueDate', 'baseURL', 'reply-to', 'HTTPStatus', 'größe', '_']
  expect(names.map(wordsOf)).toEqual(['Customer ID', 'Due date', 'Base URL', 'Reply to', 'HTTP status', 'Größe', '"_"'])
})

test('a graph without a schema is offered the fields that it reads', () => {
  const nodes = { a: { prompt: '${{ input.event }} ${{ input.size() }} ${{ item.input.no }}', if: 'input.to != ""' } }
  expect(Object.keys(inputSchemaOf({ nodes }).properties)).toEqual(['event', 'to'])
})

test('a line that sums a value up has no JSON in it', () => {
  const scan = { id: 'a'.repeat(64), name: 'scan.png', type: 'image/png', size: 9 }
  const order = { lines: [{ sku: 'A-1', count: 2 }], tags: [], due: null, scan }
  expect(briefOf(order)).toBe('lines: (sku: A-1, count: 2) · tags: none · due: nothing · scan: scan.png')
})

test("a card traces a file by its name, and still warns of a part that is not the file's own", () => {
  const scan = { id: 'a'.repeat(64), name: 'scan2.png', type: 'image/png', size: 9 }
  const name = { path: 'scan.name', value: scan.name, from: 'nowhere' }
  const fromInput = (part) => ({ path: `scan.${part}`, value: scan[part], from: 'input', at: `page.${part}` })
  expect(withFilesNamed([fromInput('id'), name, fromInput('size')], { scan })).toEqual([
    { path: 'scan', value: 'scan2.png', from: 'input', at: 'page' },
    name,
  ])
})
