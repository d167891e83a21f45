// The parts of a graph, in the words of the forms.

import type { Path } from '../../../sdk/graph-text.js'
import { objectOr, textOf } from '../../json.js'
import type { JsonObject } from '../../types.js'
import type { Link } from './links.js'
import { isNodeType, NODE_KINDS } from './nodes.js'

const FIELD_WORDS: Record<string, string> = {
  args: 'arguments',
  if: 'condition',
  routes: 'branches',
  default: 'otherwise',
  onError: 'if it fails',
  onReject: 'if it is rejected',
  needs: 'runs after',
  optional: 'waits for',
  over: 'list',
  node: 'step for each item',
}

function fieldWords(field: string | number = ''): string {
  return FIELD_WORDS[field] ?? String(field)
}

export function describePlace([top, id, field]: Path): string {
  return top === 'nodes' ? `${id}: ${fieldWords(field)}` : `The graph's ${top === 'learn' ? 'learning' : top}`
}

export function summaryOf(node: JsonObject): string {
  if (!isNodeType(node.type)) return 'Unknown kind'
  const body = node.type === 'map' ? summaryOf(objectOr(node.node)) : undefined
  const detail = body ?? textOf(node.tool ?? node.graph ?? node.model ?? node.for ?? node.event)
  return NODE_KINDS[node.type].title + (detail && ` · ${detail}`)
}

/** A sentence about a line, for the node `id` at either end of it. */
export function describeLink({ from, to, kind, on, by, path, if: condition }: Link, id: string): string {
  const isOwn = path[1] === id
  if (by === 'read') return isOwn ? `Reads ${from} in its ${fieldWords(path[2])}` : `Is read by ${to}`
  if (by === 'list' && !isOwn) return `Runs before ${to}`
  if (by === 'list') return kind === 'optional' ? `Waits for ${from}, which may be skipped` : `Runs after ${from}`
  const occasions = {
    route: `if ${condition || '…'}`,
    default: 'otherwise',
    error: 'on failure',
    reject: 'on rejection',
  }
  const when = occasions[on ?? 'default']
  if (kind === 'back') return isOwn ? `Sends work back to ${to} ${when}` : `Gets work back from ${from} ${when}`
  return isOwn ? `Goes to ${to} ${when}` : `Is chosen by ${from} ${when}`
}
