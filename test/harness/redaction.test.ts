import fc from 'fast-check'
import { expect, test } from 'vitest'
import { redactExchange } from '../../harness/redaction/exchange.js'
import { createRedactor, restore } from '../../harness/redaction/redactor.js'

const secret = 'p@ss "wörd"/+?>~42'
const options = { secrets: [secret], patterns: { customer: /cus-\d{4}/i }, key: 'key' }
const { redact } = createRedactor(options)
const personal = { personal: true }
const kinds = (text) => text.replace(/_[0-9a-f]{12}\]/g, ']')

test.each([
  ['EMAIL', 'first.last+tag@mail.example.com'],
  ['EMAIL', 'büro@example.com'],
  ['PHONE', '+44 20 7946 0958'],
  ['PHONE', '+12025550143'],
  ['PHONE', '+1 (202) 555-0143'],
  ['PHONE', '(202) 555-0143'],
  ['PHONE', '202-555-0143'],
  ['PHONE', '020 7946 0958'],
  ['CARD', '4111 1111 1111 1111'],
  ['CARD', '5555555555554444'],
  ['CARD', '3782-822463-10005'],
  ['NATIONAL_ID', '078-05-1120'],
  ['NATIONAL_ID', 'AB 12 34 56 C'],
  ['NATIONAL_ID', '11010519491231002X'],
  ['KEY', `sk-proj-${'a1'.repeat(20)}`],
  ['KEY', `ghp_${'a1'.repeat(18)}`],
  ['KEY', ['BEGIN', 'END'].map((edge) => `-----${edge} PRIVATE KEY-----`).join('\nabc\n')],
  ['CUSTOMER', 'CUS-1234'],
])('%s: %s is replaced in prose, CSV and JSON, and put back', (kind, value) => {
  for (const [before, after] of [
    ['😀 See ', '.'],
    ['7,', ',8'],
    ['{"a":"b\\n', '"}'],
  ]) {
    const original = before + value + after
    const { text, found } = redact(original, personal)
    expect(kinds(text)).toBe(`${before}[${kind}]${after}`)
    expect(restore(text, found)).toBe(original)
    expect(redact(text, personal).text).toBe(text)
    expect(redact(original, { personal: false })).toEqual({ text: original, found: {} })
  }
})

test.each([
  '2025-01-31T10:20:30.123+02:00 31.01.2025 01/31/2025 2025-01-31 10:20',
  '$1,234,567.89 or 1 234 567,89 €, +1234567.89, 0.4111111111111111',
  'order 1234567890, at 1738318830123, 4111111111111112, ISBN 978-3-16-148410-0',
  '550e8400-e29b-41d4-a716-446655440000 INV-202-555-0143 192.168.100.200 v10.20.3000',
  'import a from "@scope/name"; lodash@4.17.21; git@example.com:a/b.git; logo@2x.png; @Override',
  'task-management-system-overview-2 sk-learn-is-a-library-for-models Bearer authentication-is-used-here',
  '@@ -10,7 +10,8 @@\n+2025-01-31 12 rows\n+100 200',
])('leaves alone: %s', (text) => {
  expect(redact(text, personal)).toEqual({ text, found: {} })
})

test('placeholders are the same on every worker, and differ by value and key', () => {
  const of = (text, key) => createRedactor({ ...options, key }).redact(text, personal).text
  expect(of('a@example.com', 'key')).toBe(redact('a@example.com', personal).text)
  expect(new Set([of('a@example.com', 'key'), of('b@example.com', 'key'), of('a@example.com', 'other')]).size).toBe(3)
})

test.each([
  secret,
  JSON.stringify(secret).slice(1, -1),
  encodeURIComponent(secret),
  new URLSearchParams({ a: secret }).toString().slice(2),
  Buffer.from(secret).toString('base64'),
  Buffer.from(secret).toString('base64url'),
])('a secret spelled %s is always replaced and never put back', (spelling) => {
  for (const personal of [true, false]) {
    const { text, found } = redact(`<${spelling}>`, { personal })
    expect([kinds(text).replace(/\].?>/, ']>'), found]).toEqual(['<[SECRET]>', {}])
  }
})

test('a secret is found at any offset within base64', () => {
  fc.assert(
    fc.property(fc.string(), fc.string(), (before, after) => {
      const encoded = Buffer.from(before + secret + after).toString('base64')
      expect(redact(encoded, { personal: false }).text).toContain('[SECRET_')
    }),
    { seed: 1 },
  )
})

test('a secret is found where it runs over lines, also in JSON, and the lines around it stay', () => {
  const { hideSecrets } = createRedactor({ secrets: ['sk-0123456789abcdef', 'short'], key: 'key' })
  const text = 'One\n  Key sk-0123\r\n    456789\nabcdef\nsho\nrt\nsk-0123456789abcde\nf'
  const hidden = 'One\n  Key [SECRET]\nsho\nrt\n[SECRET]'
  expect([text, JSON.stringify(text)].map(hideSecrets).map(kinds)).toEqual([hidden, JSON.stringify(hidden)])
})

test('overlapping secrets leave nothing, and one that looks like personal data is not put back', () => {
  const { redact } = createRedactor({ secrets: ['abcdef', 'defghi', 'bot@example.com', ''], key: 'key' })
  const { text, found } = redact('abcdefghi bot@example.com', personal)
  expect([kinds(text), found]).toEqual(['[SECRET] [SECRET]', {}])
})

test('restore reaches keys and nested values, and leaves unknown placeholders', () => {
  const { text, found } = redact('a@example.com', personal)
  const unknown = '[EMAIL_000000000000]'
  expect(restore({ [text]: [`to ${text}`, text.slice(1, -1), unknown, 1, null] }, found)).toEqual({
    'a@example.com': ['to a@example.com', 'a@example.com', unknown, 1, null],
  })
})

test('a pattern that needs backtracking is refused by name', () => {
  expect(() => createRedactor({ ...options, patterns: { twice: '(a)\\1' } })).toThrow(/redaction\.patterns\.twice/)
})

// Quadratic matching would not finish on these.
test.each(['a', '1', 'a@', '@a.', '1 ', '+1 ', 'sk-', 'eyJ-', '[A_', 'Bearer ', '-----BEGIN PRIVATE KEY-----'])(
  'gets through 3 MB of "%s"',
  (unit) => {
    const { redact } = createRedactor({ ...options, patterns: { nested: '(a+)+b' } })
    const { text } = redact(`${unit.repeat(3e6 / unit.length)}\nx@example.com`, personal)
    expect(kinds(text.slice(-21))).toBe('\n[EMAIL]')
  },
)

test('a model is not shown an original where it wrote the placeholder, though no detector would find it there', () => {
  const redactor = createRedactor({ secrets: [], key: 'key' })
  const messages = [{ role: 'user', content: 'Charge 4242424242424242' }]
  const first = redactExchange(redactor, { messages, tools: [] }, true)
  const placeholder = first.request.messages[0].content.slice('Charge '.length)
  const calls = [{ id: '1', name: 'get', args: { path: `/cards/${placeholder}` } }]
  const reply = first.restore({ role: 'assistant', content: '', calls })
  expect(reply.calls[0].args.path).toBe('/cards/4242424242424242')
  const second = redactExchange(redactor, { messages: [...messages, reply], tools: [] }, true)
  expect(second.request.messages[1].calls).toEqual(calls)
})
