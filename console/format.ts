import { isFileReference } from '../sdk/values.js'
import { percent as formatShare, formatUsd } from '../sdk/wording.js'
import type { Failure, Json, RunSummary } from './types.js'

export const UNKNOWN = '–'
const DEEPEST_BRIEF = 3
const MOST_BRIEF_PARTS = 20

/** A value in one line, without JSON's punctuation. Each field is cut short, so that a long one hides no other. */
export function briefOf(value: Json, depth = 0): string {
  if (isFileReference(value)) return value.name
  if (value === null) return 'nothing'
  if (typeof value !== 'object') return String(value)
  if (depth > DEEPEST_BRIEF) return '…'
  const parts = Object.entries(value)
    .slice(0, MOST_BRIEF_PARTS)
    .map(([name, part]) => `${Array.isArray(value) ? '' : `${name}: `}${abridge(briefOf(part, depth + 1), 60)}`)
  const more = Object.keys(value).length > parts.length ? ['…'] : []
  const line = [...parts, ...more].join(depth === 0 ? ' · ' : ', ')
  return depth === 0 || Array.isArray(value) ? line || (depth === 0 ? '' : 'none') : `(${line})`
}

export function abridge(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text
}

const whole = new Intl.NumberFormat('en-US')

export function count(value: number | null): string {
  return value === null ? UNKNOWN : whole.format(value)
}

export function plural(value: number, noun: string): string {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`
}

export function usd(value: number | null): string {
  return value === null ? UNKNOWN : formatUsd(value)
}

export function percent(share: number | null): string {
  return share === null ? UNKNOWN : formatShare(share)
}

/** A number and its unit stay on one line. */
export function duration(ms: number | null): string {
  if (ms === null) return UNKNOWN
  if (ms < 999.5) return `${Math.max(0, Math.round(ms))}\u00a0ms`
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}\u00a0s`
  const seconds = Math.round(ms / 1000)
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)]
  if (minutes === 0) return `${seconds}\u00a0s`
  if (hours === 0) return `${minutes}\u00a0min ${seconds % 60}\u00a0s`
  return hours < 24
    ? `${hours}\u00a0h ${minutes % 60}\u00a0min`
    : `${Math.floor(hours / 24)}\u00a0d ${hours % 24}\u00a0h`
}

export function elapsed({ startedAt, endedAt }: RunSummary, now: number): string {
  return duration(startedAt === null ? null : (endedAt === null ? now : Date.parse(endedAt)) - Date.parse(startedAt))
}

const relative = new Intl.RelativeTimeFormat('en-US', { style: 'short' })

export function fromNow(at: string, now: number): string {
  const minutes = (Date.parse(at) - now) / 60_000
  if (Math.abs(minutes) < 1) return minutes > 0.1 ? 'in under a minute' : 'just now'
  if (Math.abs(minutes) < 60) return relative.format(Math.trunc(minutes), 'minute')
  if (Math.abs(minutes) < 1440) return relative.format(Math.round(minutes / 60), 'hour')
  return relative.format(Math.round(minutes / 1440), 'day')
}

export function shortVersion(version: string): string {
  return version.slice(0, 7)
}

/** Enough of a run's id to find it by. */
export function shortId(id: string): string {
  return id.slice(0, 8)
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1)
}

/** `max_rounds` becomes "Max rounds". */
export function sentence(name: string): string {
  return capitalised(name.replace(/[_.]/g, ' '))
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

export function failureTitle({ code, layer }: Failure): string {
  return `${sentence(code)}, in the ${layer} layer`
}
