// Some providers parse a call's arguments and print them again, so a number may look exact and have been rounded.

import { createParser } from 'eventsource-parser'
import type { Json } from '../../../core/values/json.js'
import { decimalOf } from '../../../core/values/numbers.js'
import { quoteLongNumbers } from '../../../core/values/read-json.js'
import type { RawCall } from '../adapter.js'
import { objectIn, objectsIn, parseJson, textIn } from '../loose.js'
import { readArguments } from '../repair.js'

const TOO_LONG = 'A number is too long to be passed exactly. Send it as a string, or with fewer digits.'
/** A floating-point number keeps this many digits, whatever they are. */
const SAFE_DIGITS = 15
/** Below this it keeps fewer. */
const SMALLEST_NORMAL = 2 ** -1022

/** Arguments that the one reader of JSON refuses are left to it, since it can say which number is meant. */
export function roundingProblem(input: string): string | undefined {
  const read = readArguments(input)
  return 'args' in read && holds(read.args, isLongId) ? TOO_LONG : undefined
}

function holds(value: unknown, matches: (leaf: unknown) => boolean): boolean {
  if (typeof value !== 'object' || value === null) return matches(value)
  return Object.values(value).some((inner) => holds(inner, matches))
}

/** 6.02e23 is a quantity. A whole number that is printed in full, or with all its digits, may have been an id. */
function isLongId(value: unknown): boolean {
  if (typeof value !== 'number' || Math.abs(value) <= Number.MAX_SAFE_INTEGER) return false
  return !String(value).includes('e') || decimalOf(String(value)).digits.length > SAFE_DIGITS
}

function mayBeRounded(value: unknown): boolean {
  if (typeof value !== 'number' || Number.isSafeInteger(value)) return false
  const size = Math.abs(value)
  return size > Number.MAX_SAFE_INTEGER || size < SMALLEST_NORMAL || decimalOf(String(size)).digits.length > SAFE_DIGITS
}

/** A `languageModel` shows its stream only once it is parsed, so any number that parsing may have changed is refused. */
export class SdkRounding {
  private hasOverflowed = false

  feed(chunk: unknown): void {
    this.hasOverflowed ||= holds(chunk, (leaf) => leaf === Infinity || leaf === -Infinity)
  }

  checked(call: RawCall): RawCall {
    const args = parseJson(call.arguments)
    // Text that JavaScript would print otherwise is still the model's own.
    if (JSON.stringify(args) !== call.arguments) return call
    // An infinite number is printed as null.
    const isDoubtful = holds(args, (leaf) => mayBeRounded(leaf) || (leaf === null && this.hasOverflowed))
    return isDoubtful ? { ...call, problem: TOO_LONG } : call
  }
}

/** Reads Gemini's stream before its provider does, to see the digits that parsing will lose. */
export class GeminiRounding {
  private readonly rounded = new Set<string>()
  private readonly decoder = new TextDecoder()
  private readonly parser = createParser({ onEvent: ({ data }) => this.readEvent(data) })

  feed(bytes: Uint8Array): void {
    this.parser.feed(this.decoder.decode(bytes, { stream: true }))
  }

  checked(call: RawCall): RawCall {
    return this.rounded.has(keyOf(call.name, parseJson(call.arguments))) ? { ...call, problem: TOO_LONG } : call
  }

  private readEvent(data: string): void {
    const quoted = quoteLongNumbers(data)
    if (quoted === data) return
    const exact = callsIn(quoted)
    for (const [index, key] of callsIn(data).entries()) if (key !== exact[index]) this.rounded.add(key)
  }
}

function callsIn(event: string): string[] {
  const [candidate] = objectsIn(objectIn(parseJson(event)).candidates)
  return objectsIn(objectIn(candidate?.content).parts).map(({ functionCall }) => {
    const { name, args } = objectIn(functionCall)
    return keyOf(textIn(name), args)
  })
}

function keyOf(name: string, args: Json | undefined): string {
  return JSON.stringify([name, args])
}
