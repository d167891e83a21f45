// What the console, the CLI and channels say of origins.

import type { Origin, Origins } from '../contract/origin.js'

const FROM: Record<Origin['from'], string> = {
  input: 'from the input',
  person: 'from a person',
  tool: 'from the result of',
  graph: 'written in the graph, or worked out by it',
  default: "a schema's default",
  nowhere: 'from nowhere',
  unknown: 'could not be traced',
}

export const NOWHERE_MEANS = 'A model wrote this, and had it from no input, person or tool.'

export function describeSource({ from, tool, at }: Origin): string {
  return `${FROM[from]}${tool === undefined ? '' : ` ${tool}`}${at === undefined ? '' : `, at ${at}`}`
}

export function fromNowhere(origins: Origins | null): Origin[] {
  return origins?.values.filter(({ from }) => from === 'nowhere') ?? []
}

/** Such as "100 (amount), A-7 (order)". */
export function listValues(values: Origin[]): string {
  return values.map(({ path, value }) => `${value} (${path})`).join(', ')
}

export function describeOmitted({ omitted }: Origins): string | undefined {
  return omitted > 0 ? `${omitted} more ${omitted === 1 ? 'was' : 'were'} not traced.` : undefined
}
