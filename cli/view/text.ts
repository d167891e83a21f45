import { stringify } from 'yaml'
import type { Usage } from '../../core/contract/run.js'
import { formatUsd } from '../../core/values/figures.js'
import { asText, type Json } from '../../core/values/json.js'
import { head } from '../../core/values/text.js'
import { printable } from '../terminal.js'

/** Keeps outside text on its line, so that it cannot pass for a line of Belay's. */
export function oneLine(value: Json | undefined, length = 200): string {
  const text = asText(value ?? '').replace(/[ \t\r\n]+/g, ' ')
  return text.length <= length ? text : `${head(text, length - 1)}…`
}

export function indent(text: string): string {
  return text.replace(/^/gm, '  ')
}

/** A whole value, in YAML: long text keeps its line breaks, and 5 is still told from "5". */
export function block(label: string, value: Json): string {
  return `${label}:\n${indent(stringify(value, { lineWidth: 0, aliasDuplicateObjects: false }).trimEnd())}`
}

export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => printable(oneLine(cell, 400))))
  const widths = (cells[0] ?? []).map((_, column) =>
    cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0),
  )
  const pad = (row: string[]): string => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')
  return cells.map((row) => pad(row).trimEnd()).join('\n')
}

export function dollars(amount: number | null): string {
  return amount === null ? 'unknown' : formatUsd(amount)
}

/** To a tenth of a point, and never rounded to all or nothing. */
export function percent(share: number): string {
  if (share > 0 && share < 0.0005) return '<0.1%'
  if (share < 1 && share >= 0.9995) return '>99.9%'
  return `${Number((share * 100).toFixed(1))}%`
}

export function describeUsage({
  inputTokens,
  outputTokens,
  costUsd,
}: Pick<Usage, 'inputTokens' | 'outputTokens' | 'costUsd'>): string {
  return `${inputTokens ?? 'unknown'} tokens in, ${outputTokens ?? 'unknown'} out, cost ${dollars(costUsd)}`
}

/** Local time, as `2031-04-09 17:03:20`. */
export function localTime(timestamp: string): string {
  const at = new Date(timestamp)
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ')
}

/** Without its user and password, which may also stand in the query. */
export function databaseName(url: string): string {
  if (!URL.canParse(url)) return 'the database of DATABASE_URL'
  const { host, pathname } = new URL(url)
  return host + pathname
}
