import { createHash } from 'node:crypto'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { planCompaction, summaryRequest } from '../../harness/context/compaction.js'
import { estimateTokens } from '../../harness/context/estimate.js'
import { headOfResult, pageOfResult, resultLimit } from '../../harness/context/long-results.js'
import { pairingProblem } from '../../harness/models/conversation.js'

const user = (content) => ({ role: 'user', content })
const prose = (length) => 'The room is free on that day, and it has a view. '.repeat(length / 40 + 1).slice(0, length)
const prompt = (messages) => ({ messages, tools: [] })
const tokensOf = (text) => estimateTokens(prompt([user(text)]))
const exchange = (turn, lengths) => [
  {
    role: 'assistant',
    content: '',
    calls: lengths.map((_, i) => ({ id: `${turn}.${i}`, name: 'look', args: { turn } })),
  },
  ...lengths.map((length, i) => ({ role: 'tool', callId: `${turn}.${i}`, content: prose(length) })),
]
const plan = (messages, rest = {}) =>
  planCompaction({ request: prompt(messages), pinned: [0], window: 16_000, reserve: 2000, force: false, ...rest })

describe('estimateTokens', () => {
  const noise = createHash('shake256', { outputLength: 3000 }).update('noise').digest()
  test.each([
    ['prose', prose(4000), 0.25, 0.45],
    ['digits', '1234 56789 '.repeat(400), 1, 1.1],
    ['JSON', JSON.stringify(Array.from({ length: 200 }, (_, id) => ({ id, ok: true }))), 0.5, 0.9],
    ['base64', noise.toString('base64'), 0.82, 1.1],
    ['Chinese', '我们今天需要检查所有的订单。'.repeat(300), 1.85, 2.1],
  ])('allows for the density of %s', (_, text, least, most) => {
    expect(tokensOf(text) / text.length).toBeGreaterThanOrEqual(least)
    expect(tokensOf(text) / text.length).toBeLessThan(most)
  })

  test('counts every part of a request, and an image at a flat figure', () => {
    const text = prose(4000)
    const reply = { role: 'assistant', content: '', calls: [] }
    for (const part of [
      { instructions: text },
      { schema: { description: text } },
      { tools: [{ name: 'a', description: text, input: {} }] },
      { messages: [{ ...reply, calls: [{ id: 'a', name: 'a', args: { text } }] }] },
      { messages: [{ ...reply, opaque: { provider: 'p', data: text } }] },
    ]) {
      expect(estimateTokens({ ...prompt([]), ...part })).toBeGreaterThan(1000)
    }
    expect(estimateTokens(prompt([{ ...user(''), images: ['A'.repeat(1e6)] }])) - tokensOf('')).toBe(2000)
  })
})

describe('planCompaction', () => {
  test('leaves what fits alone, unless forced', () => {
    const messages = [user('Task'), ...exchange(1, [500]), ...exchange(2, [500])]
    expect(plan(messages)).toBeUndefined()
    expect(plan(messages, { force: true })).toEqual({ keepFrom: 3 })
  })

  test('cannot drop the task or the newest exchange', () => {
    expect(plan([user(prose(90_000)), ...exchange(1, [90_000]), user('Hurry')])).toBeUndefined()
  })

  test('never parts a call from its results', () => {
    const turns = fc.array(fc.array(fc.nat(9000), { maxLength: 3 }), { minLength: 2, maxLength: 12 })
    fc.assert(
      fc.property(turns, (lengths) => {
        const messages = [user('Task'), ...lengths.flatMap((sizes, turn) => exchange(turn, sizes))]
        const kept = messages.slice(plan(messages, { force: true }).keepFrom)
        expect(pairingProblem(kept)).toBeUndefined()
        expect(kept.length).toBeGreaterThan(lengths.at(-1).length)
      }),
      { seed: 1 },
    )
  })

  test('keeps a long run inside the window, and its prefix stable for several turns', () => {
    let messages = [user('Task')]
    let compactions = 0
    for (let turn = 0; turn < 200; turn++) {
      messages.push(...exchange(turn, [5000]))
      const cut = plan(messages)
      if (cut) {
        messages = [messages[0], user(prose(3000)), ...messages.slice(cut.keepFrom)]
        compactions++
      }
      expect(estimateTokens(prompt(messages))).toBeLessThanOrEqual(14_000)
    }
    expect(compactions).toBeLessThanOrEqual(50)
  })
})

describe('summaryRequest', () => {
  test.each([
    [1, 500_000, 2048],
    [10, 5000, 16_000],
    [2000, 300, 4096],
  ])('fits %i results of %i characters in a window of %i, keeping both ends', (turns, length, window) => {
    const work = Array.from({ length: turns }, (_, turn) => exchange(turn, [length])).flat()
    const request = summaryRequest([user('Earlier: paid order 7.'), ...work], window)
    expect(estimateTokens(request) + request.maxOutputTokens).toBeLessThanOrEqual(window)
    expect(request.tools).toEqual([])
    expect(request.messages[0].content).toContain('paid order 7')
    expect(request.messages[0].content).toContain(`look {"turn":${turns - 1}}`)
  })

  test('abridges nothing that fits', () => {
    expect(summaryRequest(exchange(1, [5000]), 16_000).messages[0].content).toContain(prose(5000))
  })
})

describe('long results', () => {
  test('the limit follows the window', () => {
    expect([undefined, 4000, 16_000, 128_000].map(resultLimit)).toEqual([13_000, 500, 2000, 16_000])
  })

  test.each([
    ['English', prose(100_000)],
    ['Chinese', '这间会议室当天有空，而且可以看到风景。'.repeat(300)],
    ['JSON', JSON.stringify(Array.from({ length: 5000 }, (_, id) => ({ id })))],
  ])('a page of %s fills an eighth of the window, and is not cut again', (_name, text) => {
    const page = headOfResult(text, 'h', resultLimit(16_000))
    expect(tokensOf(page) - tokensOf('')).toBeLessThanOrEqual(2000)
    expect(tokensOf(page)).toBeGreaterThan(1950)
    expect(headOfResult(page, 'h', resultLimit(16_000))).toBe(page)
  })

  test('where a page ends, and what it is estimated at, do not depend on its handle', () => {
    const handles = ['aaaaaaaaa', 'Zx7Qk2Lp9', '1a1a1a1a1', '000000000']
    const pages = handles.map((handle) => headOfResult(prose(10_000), handle, 500))
    const shapes = pages.map((page) => [page.length, tokensOf(page), headOfResult(page, 'h', 500) === page])
    expect(shapes).toEqual(handles.map(() => [pages[0].length, tokensOf(pages[0]), true]))
  })

  test('a short result is unchanged', () => {
    expect(headOfResult('x'.repeat(500), 'h', 500)).toBe('x'.repeat(500))
  })

  test('following the notes reads all of it, in whole characters', () => {
    const text = 'a😀b😀😀'.repeat(500)
    const pages = [headOfResult(text, 'h1', 501)]
    for (;;) {
      const next = /read_result with (\{.*\})/.exec(pages.at(-1))
      if (!next) break
      const { handle, offset } = JSON.parse(next[1])
      pages.push(pageOfResult(text, handle, offset, 501))
    }
    expect(pages.map((page) => page.split('\n\n[')[0]).join('')).toBe(text)
    expect(pages.filter((page) => page.length > 501 || !page.isWellFormed())).toEqual([])
  })

  test('a page ends between values, so that no amount or address is cut in two', () => {
    const row = '4111 1111 1111 1111;ann@example.com;1250.00'
    const rows = Array(200).fill(row)
    for (let limit = 500; limit < 510; limit++) {
      const ends = [rows.join('\n'), JSON.stringify(rows.join('\n')), JSON.stringify(rows)].map(
        (text) => /1250\.00(.{1,2})\n\n\[Characters/s.exec(headOfResult(text, 'h', limit))?.[1],
      )
      expect(ends).toEqual(['\n', '\\n', '",'])
    }
  })

  test('an offset that is out of place is forgiven or explained', () => {
    expect(pageOfResult('a😀b', 'h', 2, 500)).toMatch(/^😀b/)
    expect(pageOfResult('abc', 'h', -5, 500)).toMatch(/^abc/)
    expect(pageOfResult('abc', 'h', 9, 500)).toContain('has 3 characters')
  })
})
