import { expect, test } from 'vitest'
import {
  afterLateAnswer,
  afterProbe,
  afterRefusal,
  backoffMs,
  modelInTopic,
  modelTopic,
  nextLook,
} from '../../core/loop/outage.js'

const HOUR = 3_600_000
const refusal = (refusals, retryAfterMs?) => ({ reason: 'unavailable', refusals, retryAfterMs })
const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1)
/** Each of `calls` is refused `times` times, all at the time 0. */
const troubleOf = (calls, times) =>
  upTo(times)
    .flatMap((refusals) => Array(calls).fill(refusal(refusals)))
    .reduce((known, each) => afterRefusal(known, each, 0), undefined)
const holdsFor = (trouble, now) => Math.max(0, afterProbe(trouble, now).closedUntil - now)

test.each([
  [1, 1000, HOUR, 0],
  [2, 1, HOUR, 1000],
  [2, 1000, HOUR, 4000],
  [100, 1, 0, 1000],
  [100, 1, 20_000, 5000],
  [100, 1, HOUR, 30_000],
])('%i calls refused %i times, %i ms ago, put probes %i ms apart', (calls, times, now, apart) => {
  expect(holdsFor(troubleOf(calls, times), now)).toBe(apart)
})

test('requests that keep being refused do not hold the others up again once those have been answered', () => {
  const trouble = upTo(10).reduce((known) => afterRefusal(known, refusal(5, 60_000), 0), undefined)
  expect(holdsFor(trouble, 0)).toBe(0)
})

test('a refusal that holds nobody up does not hold up a call that began just before it', () => {
  const began = HOUR - 1
  expect(afterProbe(afterRefusal(undefined, refusal(1), HOUR), HOUR).closedUntil).toBeLessThan(began)
})

test('a busy provider that refuses one request in twenty is not taken for down', () => {
  let trouble = troubleOf(1, 1)
  for (const now of upTo(1000))
    trouble = now % 20 === 0 ? afterRefusal(trouble, refusal(1), now) : afterLateAnswer(trouble)
  expect(holdsFor(trouble, 1000)).toBe(0)
})

test("one reply's Retry-After holds the others for five minutes at most", () => {
  expect([7000, HOUR].map((ms) => afterRefusal(undefined, refusal(1, ms), 0).closedUntil)).toEqual([7000, 300_000])
})

test("a call's own back-off doubles up to 30 s", () => {
  expect([1, 2, 3, 7, 5000].map((refusals) => backoffMs(refusals, 0))).toEqual([500, 1000, 2000, 30_000, 30_000])
})

test('three calls wake for a probe, one that was never refused first, and the others nap', () => {
  const trouble = afterProbe(troubleOf(100, 1), HOUR)
  const after = (ahead, refusals) => nextLook(trouble, { ahead, refusals }, HOUR, 0) - HOUR
  expect([after(0, 0), after(0, 9), after(2, 0), after(3, 0)]).toEqual([30_000, 30_500, 31_000, 120_000])
})

test('a topic names its model', () => {
  expect([modelTopic('0a1b', 'fast'), 'timer', 'event:model:x'].map(modelInTopic)).toEqual([
    'fast',
    undefined,
    undefined,
  ])
})
