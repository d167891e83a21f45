import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { failure } from '../../core/errors/failure.js'
import { failureGroupOf, patternOf } from '../../core/search/failure-group.js'
import { summariseInput } from '../../core/search/input-summary.js'
import { keysOfTerm, keysOfText } from '../../core/search/keys.js'
import { idPrefixIn, metadataLabelsOf, searchedTextOf, termsOf } from '../../core/search/run-text.js'

describe('the text of a run', () => {
  test('any part of it is among its terms and its keys, and Postgres can hold it', () => {
    const parts = fc.array(fc.string({ unit: 'binary', minLength: 1, maxLength: 8 }), { minLength: 3, maxLength: 3 })
    fc.assert(
      fc.property(parts, (words) => {
        const text = searchedTextOf([{ note: [`${words.join(' ')}\0\uD800`] }])
        expect(text).not.toMatch(/[\0\p{Cs}]/u)
        const keys = keysOfText(text)
        for (const term of termsOf(words[1])) {
          expect(text).toContain(term)
          expect(keys).toEqual(expect.arrayContaining(keysOfTerm(term)))
        }
        expect(keys.filter((key) => key < -32768 || key > 32767)).toEqual([])
      }),
      { seed: 1, numRuns: 100 },
    )
  })

  test('a huge value leaves room for the fields beside it, and keeps both of its ends', () => {
    const rows = Array.from({ length: 120_000 }, (_, index) => `row ${index}`)
    const text = searchedTextOf([{ rows, document: `First ${'x'.repeat(3e6)} Last`, order: 'A-77' }, 'Done'])
    for (const part of ['first x', 'x last', 'a-77', 'row 5000', 'done']) expect(text.includes(part), part).toBe(true)
    expect(text.length).toBeLessThan(201_000)
  })

  test('quotes around words make a phrase, and any other quote is a character', () => {
    expect(termsOf(' "Late  Delivery" “on time” O\'Brien 5" 100% " ')).toEqual([
      'late delivery',
      'on time',
      "o'brien",
      '5"',
      '100%',
      '"',
    ])
    expect(termsOf('" "')).toEqual(['" "'])
  })

  test('only one word of six hex digits or more can be the start of an id', () => {
    const prefixes = ['3FA94C', '3fa94', '3fa94c refund', 'refund'].map((search) => idPrefixIn(termsOf(search)))
    expect(prefixes).toEqual(['3fa94c', undefined, undefined, undefined])
  })

  test('metadata is labelled by path, with each item of a list', () => {
    const labels = metadataLabelsOf({ id: 7, user: { plan: 'pro' }, tags: ['a', 'b'], long: 'x'.repeat(501) })
    expect(labels).toEqual(['["id","7"]', '["user.plan","pro"]', '["tags","a"]', '["tags","b"]'])
  })
})

test.each([
  [{}, ''],
  ['Hello\n  there\0', 'Hello there'],
  [{ order: 'A-1', empty: null, items: [{ name: 'rope', count: 2 }] }, 'order: A-1 · items: rope, 2'],
  [{ contract: { id: 'f'.repeat(64), name: 'lease.pdf', type: 'application/pdf', size: 9 } }, 'contract: lease.pdf'],
  [{ text: 'x'.repeat(1e6), order: 'A-2' }, `text: ${'x'.repeat(79)}… · order: A-2`],
  ['😀'.repeat(200), `${'😀'.repeat(79)}…`],
])('input %# has a summary, which is its own summary', (input, summary) => {
  expect([summariseInput(input), summariseInput(summary)]).toEqual([summary, summary])
})

describe('failures', () => {
  test.each([
    ['Order ORD-1042 was not found', 'Order ORD-7 was not found', 'Order … was not found'],
    ['No run 3fa94c01-7b2d-4c1e-9a55-0c1d2e3f4a5b.', 'No run deadbeef.', 'No run ….'],
    ['Over by $1,204.50 at 2031-04-09T17:03:20Z', 'Over by $3 at 17:03', 'Over by $… at …'],
    ['No such customer: cus_NffrFeUfNV', 'No such customer: cus_9s6XKzkNRi', 'No such customer: …'],
    ['ann.lee+x@mail.example.com bounced', 'bo@example.org bounced', '… bounced'],
    ['Rows 1, 2, 30 are bad', 'Rows 4 are bad', 'Rows … are bad'],
    ['GET https://example.com/a/b?c=d failed', 'GET https://example.com/e failed', 'GET https://example.com/… failed'],
    ['订单1042不存在', '订单７不存在', '订单…不存在'],
    ['Expected: a total. Saw: It is fine', 'Expected: a total. Saw: No\nidea', 'Expected: a total. Saw: …'],
    ['Rejected by ann: too long', 'Rejected by bo.', 'Rejected by …'],
  ])('"%s" and "%s" have one cause', (one, other, pattern) => {
    expect([patternOf(one), patternOf(other)]).toEqual([pattern, pattern])
  })

  test('the words, an HTTP status, the code, the node and the graph each make another group, and the item does not', () => {
    const group = (message, { graph = 'shop', code = 'tool_failed', node = 'ship[1]' } = {}) =>
      failureGroupOf(graph, failure(code, node, message))
    const others = [
      ...['HTTP 503', 'HTTP 401', '订单1不存在', '订单1已取消', 'getUserByEmail threw', 'getUserByName threw'].map(
        (each) => group(each),
      ),
      ...[{ graph: 'other' }, { code: 'timeout' }, { node: 'pack[1]' }].map((each) => group('HTTP 503', each)),
    ]
    expect(new Set(others).size).toBe(others.length)
    expect(group('HTTP 503', { node: 'ship[20]' })).toBe(others[0])
  })
})
