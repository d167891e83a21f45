import type { Origins } from '../../core/contract/origin.js'
import { describeOmitted, describeSource, fromNowhere, listValues, NOWHERE_MEANS } from '../../sdk/wording.js'
import { indent, table } from './text.js'

/** The warning comes last, so that it stands next to the question. */
export function describeOrigins(origins: Origins | null): string[] {
  if (!origins || origins.values.length === 0) return []
  const rows = origins.values.map((origin) => [listValues([origin]), describeSource(origin)])
  const invented = fromNowhere(origins)
  const warning = table([
    ['FROM NOWHERE', listValues(invented)],
    ['', NOWHERE_MEANS],
  ])
  const list = [table(rows), describeOmitted(origins) ?? []].flat().join('\n')
  return [`Origins:\n${indent(list)}`, ...(invented.length > 0 ? [warning] : [])]
}
