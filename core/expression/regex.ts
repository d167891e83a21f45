import { RE2JS } from 're2js'
import { BoundedCache } from '../collections/caches.js'
import { messageOf } from '../errors/thrown.js'
import { Fault } from './errors.js'
import type { Meter } from './meter.js'

const MAX_PATTERN_LENGTH = 1000
/** Unicode classes and ranges take far longer to compile than anything else. */
const UNICODE_CLASS = /\\[pP]|\\x\{|-[^ -~]/g

const compiled = new BoundedCache<RE2JS>(32, 32 * MAX_PATTERN_LENGTH)

export function compilePattern(pattern: string): RE2JS {
  if (pattern.length > MAX_PATTERN_LENGTH)
    throw new Fault(`a pattern may have ${MAX_PATTERN_LENGTH} characters at most`)
  try {
    return compiled.get(pattern, () => RE2JS.compile(pattern))
  } catch (error) {
    throw new Fault(`${messageOf(error)} (patterns are RE2, which has no look-around or back-references)`)
  }
}

/** RE2 takes at most the text's length times the pattern's size, so the price is known beforehand. */
export function matches(text: string, pattern: string, meter: Meter): boolean {
  const isNew = !meter.patterns.has(pattern)
  if (isNew) meter.spend(200 + pattern.length * 20 + (pattern.match(UNICODE_CLASS)?.length ?? 0) * 50_000)
  const regex = compilePattern(pattern)
  meter.patterns.add(pattern)
  meter.spend(10 + regex.programSize() * ((isNew ? 30 : 0) + text.length / 10))
  return regex.test(text)
}
