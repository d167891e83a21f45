import fc from 'fast-check'
import { expect, test } from 'vitest'
import { changesBetween, NO_REQUEST } from '../../core/requests/changes.js'
import { credentialsIn } from '../../core/requests/credentials.js'
import { differenceFrom, partsOf } from '../../core/requests/difference.js'
import { putTogether, takeApart, withoutFiles } from '../../core/requests/parts.js'
import { describeChanges } from '../../core/requests/wording.js'

const SEEDED = { seed: 22, numRuns: 200 }
const shot = { id: 'a'.repeat(64), name: 'shot.png', type: 'image/png', size: 5 }

test('any body is put together again to the byte, with its files and cache markers', () => {
  const base64 = Buffer.from('hello').toString('base64')
  const marker = { cache_control: { type: 'ephemeral' } }
  const block = fc.oneof(
    fc.jsonValue(),
    fc.constantFrom({ data: base64 }, { data: base64, ...marker }, { url: `data:image/png;base64,${base64}` }),
    fc.string({ unit: 'binary' }).map((text) => ({ text: `${text}<file:${shot.id}>`, ...marker })),
  )
  const message = fc.record({ role: fc.constantFrom('system', 'user'), content: fc.array(block) })
  const body = fc.record({ 7: fc.jsonValue(), messages: fc.array(message), last: block })
  const stored = (text) => withoutFiles(text, new Map([[base64, shot]]))
  fc.assert(
    fc.property(body, (value) => {
      const sent = JSON.stringify(value)
      const pieces = takeApart(JSON.parse(sent))
      const fields = pieces.fields.map(([name, text]) => [name, stored(text)])
      expect(putTogether({ ...pieces, fields, messages: pieces.messages.map(stored) }, () => base64)).toBe(sent)
    }),
    SEEDED,
  )
})

test('any series of requests is read back from its differences', () => {
  const change = fc.record({ keep: fc.nat(8), more: fc.array(fc.constantFrom('a', 'b', 'c')) })
  fc.assert(
    fc.property(fc.array(change), (changes) => {
      const calls = new Map()
      let [base, digests] = [null, []]
      for (const [index, { keep, more }] of changes.entries()) {
        digests = [...digests.slice(0, keep), ...more]
        calls.set(`${index}`, { base, ...differenceFrom(partsOf(base, calls), digests, `run${index}`) })
        base = `${index}`
        expect(partsOf(base, calls).map((part) => part[0])).toEqual(digests)
      }
    }),
    SEEDED,
  )
})

test('a message that is said again belongs to the run that said it again', () => {
  expect(differenceFrom(['x@old', 'yes@old'], ['yes', 'yes'], 'new')).toEqual({
    kept: 0,
    parts: ['yes@old', 'yes@new'],
  })
})

test('a dropped screenshot, other tools and other instructions are told from new messages', () => {
  const tool = (name, description = '') => ({ name, description, input: null })
  const task = { role: 'user', text: 'Go' }
  const result = { role: 'tool', callId: 'one', text: 'Here.' }
  const before = { ...NO_REQUEST, tools: [tool('a'), tool('b')], messages: [task, { ...result, files: [shot] }] }
  const messages = [task, result, { ...result, callId: 'two' }]
  const changes = changesBetween(before, {
    ...NO_REQUEST,
    instructions: 'New.',
    tools: [tool('b', 'B'), tool('c')],
    messages,
  })
  expect(describeChanges({ model: 'm', changes: { ...changes, since: { model: 'm' } } })).toEqual([
    '1 new message',
    '1 earlier message rewritten',
    'files left out: shot.png',
    'other instructions',
    'tools added: c',
    'tools removed: a',
    'tools changed: b',
  ])
})

test('credentials in params are known by their field or their URL', () => {
  const params = {
    prompt_cache_key: 'customer-support',
    tools: [{ server_url: 'https://mcp.example.com/?api_key=1', headers: { 'X-Own': 'header-value' } }],
    gateway: { byok: [{ apiKey: 'a-long-api-key' }], url: 'https://example.com/?page=2' },
  }
  expect(credentialsIn(params)).toEqual(['https://mcp.example.com/?api_key=1', 'header-value', 'a-long-api-key'])
})
