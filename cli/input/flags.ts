// Parsers for commander.

import { InvalidArgumentError } from 'commander'

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    const range = most === Number.MAX_SAFE_INTEGER ? `of at least ${least}` : `from ${least} to ${most}`
    throw new InvalidArgumentError(`Write a whole number ${range}.`)
  }
}

export function amount(text: string): number {
  if (/^\d*\.?\d+$/.test(text) && Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('Write an amount above zero, such as 2.50.')
}

export function share(text: string): number {
  const [, digits, sign] = /^(\d*\.?\d+)(%?)$/.exec(text) ?? []
  const value = Number(digits) / (sign ? 100 : 1)
  if (value <= 1) return value
  throw new InvalidArgumentError('Write a share from 0 to 1, or a percentage such as 90%.')
}

/** An unset shell variable arrives as an empty argument. */
export function identifier(text: string): string {
  if (/^\.{0,2}$/.test(text.trim())) throw new InvalidArgumentError('It has to be a name or an id.')
  return text.trim()
}

export function words(text: string): string {
  if (text.trim() === '') throw new InvalidArgumentError('Write at least one word.')
  return text
}

export function repeated(text: string, earlier: string[] = []): string[] {
  return [...earlier, text]
}

/** Without a zone it is local, like the times that the CLI prints. */
export function instant(text: string): string {
  const [, day, time = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text.trim()) ?? []
  const at = new Date(`${day}T${time}`)
  // A date would take 30 February for a day in March.
  if (day !== undefined && new Date(day).toJSON()?.startsWith(day) && !Number.isNaN(at.getTime()))
    return at.toISOString()
  throw new InvalidArgumentError('Write a date or a time, such as 2031-04-09 or "2031-04-09 17:00".')
}
