// Which written numbers a JavaScript number can hold.

import { abridge } from './text.js'

/** A number without its sign, as `digits` × 10^`exponent`. Equal numbers have equal parts, however they are spelt. */
export type Decimal = { digits: string; exponent: number }

const DECIMAL = /^[+-]?(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i
/** So many digits tell any two floating-point numbers apart. */
const FLOAT_DIGITS = 17

export function isDecimal(text: string): boolean {
  return DECIMAL.test(text)
}

export function decimalOf(text: string): Decimal {
  const [, whole = '', fraction = '', exponent = '0'] = DECIMAL.exec(text) ?? []
  const written = whole + fraction
  let end = written.length
  while (written[end - 1] === '0') end--
  const digits = written.slice(0, end).replace(/^0+/, '')
  return { digits, exponent: digits === '' ? 0 : Number(exponent) + whole.length - end }
}

/** The number that `text` spells, or undefined if it would come out as another, as the id 7312640981234567891 does. */
export function exactNumber(text: string): number | undefined {
  const number = Number(text)
  if (!Number.isFinite(number)) return undefined
  if (String(number) === text) return number
  if (!isDecimal(text)) return undefined
  const { digits, exponent } = decimalOf(text)
  const isSpeltBy = (printed: string): boolean => {
    const other = decimalOf(printed)
    return other.digits === digits && other.exponent === exponent
  }
  if (isSpeltBy(String(number))) return number === 0 ? 0 : number
  // C and its relatives print the floating-point number 0.1 as 0.10000000000000001, and mean no other number by it.
  const isFloat = digits.length <= FLOAT_DIGITS && (!Number.isInteger(number) || /e/i.test(text))
  return isFloat && isSpeltBy(number.toPrecision(digits.length)) ? number : undefined
}

/**
 * For a source that cannot be asked to send a string instead, such as a database: the number, or else its text.
 * Every whole number beyond 2⁵³ − 1 stays text, so that one long id in a thousand does not differ in type.
 */
export function numberOrText(text: string): number | string {
  const number = exactNumber(text)
  return number === undefined || (!Number.isSafeInteger(number) && /^-?\d+$/.test(text)) ? text : number
}

export function inexactReason(text: string): string {
  return `the number ${abridge(text, 40)} cannot be kept exactly`
}

/** In decimal, as the numbers were written. In binary floating point 19.99 / 0.01 is 1998.9999999999998. */
export function isMultipleOf(divisor: number, value: number): boolean {
  const [dividend, step] = [decimalOf(String(value)), decimalOf(String(divisor))]
  const least = Math.min(dividend.exponent, step.exponent)
  const scaled = ({ digits, exponent }: typeof step): bigint => BigInt(digits) * 10n ** BigInt(exponent - least)
  return scaled(dividend) % scaled(step) === 0n
}
