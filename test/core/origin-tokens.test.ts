import { expect, test } from 'vitest'
import { Finder, OutOfAllowance } from '../../core/origins/finder.js'
import { afterEdit, traceArguments } from '../../core/origins/origins.js'
import { mentionsIn, tokenOf } from '../../core/origins/tokens.js'

const find = (value, sought) => new Finder().find(value, tokenOf(sought))

test.each([
  [42.5, 'It came to $42.50.'],
  ['42.50', 42.5],
  [100, '100.00'],
  [1250, 'about 1,250 euros'],
  [100, '[100,200]'],
  [100, 'A-7,100,paid'],
  [100, '"first\\n100"'],
  [100, '退款100元'],
  [-5, 'a change of -5'],
  ['A-100', 'Order a-100, please'],
  ['A-7', 'https://example.com/orders/A-7?full'],
  ['one@example.com', '<one@example.com>'],
  ['2031-04-09', '2031-04-09T17:03:00Z'],
  ['12345678901234567891', '{"id":12345678901234567891}'],
])('%j is in %j', (sought, value) => expect(find(value, sought)).toBeDefined())

test.each([
  [100, 1000],
  [100, 'A-100'],
  [100, 'A100 100B x_100'],
  [100, '100.5 0.100 1,100 100,000 1.100.2'],
  [100, -100],
  [10, '100.0'],
  [7, '007'],
  [15, '2031-04-15 at 15:00 on 4/15/31'],
  [1, ['a', 'b']],
  ['A-10', 'A-100'],
  ['example.com', 'one@example.com'],
  ['12345678901234567891', '12345678901234567892'],
])('%j is not in %j', (sought, value) => expect(find(value, sought)).toBeUndefined())

test('a path leads into JSON that comes as text, and to a key', () => {
  expect(find({ body: '{"items":[{"price":3}]}' }, 3)).toEqual(['body', 'items', 0, 'price'])
  expect(find({ cards: { card_1: {} } }, 'card_1')).toEqual(['cards', 'card_1'])
})

test('numbers and ids are picked out of arguments, those in prose last', () => {
  const args = { note: 'Pay 30 for A-7, e.g. today', to: 'one@example.com', userId: 'abc', code: 'QWERTY', n: [2] }
  const values = mentionsIn({ ...args, cabin: 'economy', currency: 'EUR', now: true }).map(({ value }) => value)
  expect(values).toEqual(['one@example.com', 'abc', 'QWERTY', 2, '30', 'A-7'])
})

test('what is too much to read is unknown, never from nowhere, and what is too much to list is counted', async () => {
  const [finder, huge] = [new Finder(), 'x '.repeat(1_000_001)]
  expect(() => finder.holds(huge, '1')).toThrow(OutOfAllowance)
  const args = { list: [...Array(130).keys()] }
  const origins = await traceArguments({ args, given: args, schema: {} }, async ({ token }) => finder.find(huge, token))
  expect(origins.omitted).toBe(30)
  expect(origins.values.map(({ from }) => from)).toEqual(Array(100).fill('unknown'))

  const edit = { list: [129, 500] }
  expect(afterEdit({ args, origins }, edit, edit).values.map(({ from }) => from)).toEqual(['unknown', 'person'])
})

test('an edit that moves an invented value up a list does not vouch for it', () => {
  const values = [
    { path: 'items[0]', value: 5, from: 'input' },
    { path: 'items[1]', value: 100, from: 'nowhere' },
  ]
  const typed = { items: [100, 7] }
  const after = afterEdit({ args: { items: [5, 100] }, origins: { values, omitted: 0 } }, { ...typed, fee: 2 }, typed)
  expect(after.values.map(({ from }) => from)).toEqual(['nowhere', 'person', 'default'])
})

test("a value that the tool's schema has converted is traced as it was written", async () => {
  const reading = { args: { cents: 4250 }, given: { cents: '42.50' }, schema: {} }
  const { values } = await traceArguments(reading, async ({ token }) =>
    token === '42.5' ? { from: 'input' } : undefined,
  )
  expect(values).toEqual([{ path: 'cents', value: 4250, from: 'input' }])
})
