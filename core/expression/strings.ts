import type { Json } from '../values/json.js'
import { Fault } from './errors.js'
import type { Meter } from './meter.js'
import { isIn } from './operators.js'
import { matches } from './regex.js'
import type { Builtin } from './term.js'
import { asInteger, asString } from './values.js'

const SURROGATE = /[\uD800-\uDFFF]/

/** Positions and sizes count code points, as CEL says, so no function cuts an emoji in half. */
export function lengthOf(text: string, meter: Meter): number {
  meter.spend(text.length / 32)
  if (!SURROGATE.test(text)) return text.length
  meter.spendOnText(text.length)
  let length = 0
  for (let offset = 0; offset < text.length; offset += widthAt(text, offset)) length++
  return length
}

function widthAt(text: string, offset: number): number {
  return (text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1
}

/** Where the code point at `position` starts, or the text's end. */
function offsetOf(text: string, position: Json | undefined, meter: Meter): number {
  const wanted = asInteger(position)
  if (wanted < 0) throw new Fault(`the position ${wanted} is negative`)
  meter.spendOnText(Math.min(wanted, text.length))
  let offset = 0
  for (let passed = 0; passed < wanted && offset < text.length; passed++) offset += widthAt(text, offset)
  return offset
}

function positionOf(text: string, offset: number, meter: Meter): number {
  return offset < 0 ? -1 : lengthOf(text.slice(0, offset), meter)
}

/** V8's search is linear only in the last 250 characters of what it looks for. */
function spendOnSearch(text: string, part: string, meter: Meter): void {
  const starts = Math.max(0, text.length - part.length)
  meter.spend((text.length + starts * Math.max(0, part.length - 250)) / 48)
}

function split(text: string, separator: string, meter: Meter): string[] {
  if (separator === '') {
    meter.spend(text.length)
    return [...text]
  }
  spendOnSearch(text, separator, meter)
  const parts: string[] = []
  let from = 0
  for (let at = text.indexOf(separator); at >= 0; at = text.indexOf(separator, from)) {
    meter.spend(2)
    parts.push(text.slice(from, at))
    from = at + separator.length
  }
  parts.push(text.slice(from))
  return parts
}

export function join(parts: string[], separator: string, meter: Meter): string {
  meter.spendOnText(parts.reduce((total, part) => total + part.length + separator.length, 0))
  return parts.join(separator)
}

function onText(least: number, most: number, run: (text: string, rest: Json[], meter: Meter) => Json): Builtin {
  return { arity: [least, most], run: ([text, ...rest], meter) => run(asString(text), rest, meter) }
}

function converting(convert: (text: string) => string): Builtin {
  return onText(1, 1, (text, _, meter) => {
    meter.spendOnText(text.length)
    return convert(text)
  })
}

function testingEdge(test: (text: string, part: string) => boolean): Builtin {
  return onText(2, 2, (text, [part], meter) => {
    meter.spendOnText(asString(part).length)
    return test(text, asString(part))
  })
}

export const STRING_FUNCTIONS: Record<string, Builtin> = {
  startsWith: testingEdge((text, part) => text.startsWith(part)),
  endsWith: testingEdge((text, part) => text.endsWith(part)),
  lowerAscii: converting((text) => text.toLowerCase()),
  upperAscii: converting((text) => text.toUpperCase()),
  trim: converting((text) => text.trim()),
  matches: onText(2, 2, (text, [pattern], meter) => matches(text, asString(pattern), meter)),
  contains: {
    arity: [2, 2],
    run([whole, part = null], meter) {
      if (Array.isArray(whole)) return isIn(part, whole, meter)
      spendOnSearch(asString(whole), asString(part), meter)
      return asString(whole).includes(asString(part))
    },
  },
  indexOf: onText(2, 3, (text, [part, from = 0], meter) => {
    spendOnSearch(text, asString(part), meter)
    return positionOf(text, text.indexOf(asString(part), offsetOf(text, from, meter)), meter)
  }),
  lastIndexOf: onText(2, 2, (text, [part], meter) => {
    meter.spend((text.length * asString(part).length) / 32)
    return positionOf(text, text.lastIndexOf(asString(part)), meter)
  }),
  substring: onText(2, 3, (text, [start, end], meter) =>
    text.slice(offsetOf(text, start, meter), end === undefined ? undefined : offsetOf(text, end, meter)),
  ),
  split: onText(2, 3, (text, [separator, limit = -1], meter) => {
    const parts = split(text, asString(separator), meter)
    const most = asInteger(limit)
    if (most < 0 || parts.length <= most) return parts
    return most === 0 ? [] : [...parts.slice(0, most - 1), join(parts.slice(most - 1), asString(separator), meter)]
  }),
  replace: onText(3, 3, (text, [part, replacement], meter) =>
    join(split(text, asString(part), meter), asString(replacement), meter),
  ),
}
