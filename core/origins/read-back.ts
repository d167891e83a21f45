// A tool may give back what another step of the run has stored with a tool, such as a file or a draft record.

import type { Cursor } from '../engine/tree.js'
import type { Risk } from '../gate/risk.js'
import { BROWSER_TOOLS } from '../loop/names.js'
import { own } from '../values/json.js'
import { stepByKey } from './scope.js'
import { type Found, type MadeCall, type Place, type Search, UNKNOWN } from './search.js'

/** Whether a later result may give the call's arguments back. A page shows what was typed into it. */
export function mayStore(tool: string, risk: Risk | undefined): boolean {
  return risk !== 'read' || BROWSER_TOOLS.includes(tool)
}

/** For each map around the step, the key of the item that it is in. */
function itemsAround({ role, key, parent }: Cursor): [map: string, item: string][] {
  if (parent === undefined) return []
  return role === 'item' ? [...itemsAround(parent), [parent.key, key]] : itemsAround(parent)
}

/** The items of a map often have the same values by chance. */
function areOtherItems(one: Cursor, other: Cursor): boolean {
  const items = new Map(itemsAround(one))
  return itemsAround(other).some(([map, item]) => (items.get(map) ?? item) !== item)
}

/** The key of the first other step that had the token in the arguments of one of these calls, and may have stored it. */
async function findStorer(
  search: Search,
  { run, cursor }: Place,
  calls: MadeCall[],
  token: string,
): Promise<string | undefined> {
  for (const { nodeKey, tool, args } of calls) {
    if (nodeKey === cursor.key || !mayStore(tool, own(cursor.program.tools, tool)?.risk ?? 'read')) continue
    const step = stepByKey(run.root, nodeKey)
    if (step && areOtherItems(cursor, step)) continue
    if (search.holds(await run.unpack(args), token)) return nodeKey
  }
  return undefined
}

/** The step that last typed the token into a page, for a node that sends what another has filled in. */
export async function findTypist(search: Search, at: Place, token: string): Promise<Place | undefined> {
  const calls = (await at.run.latestCalls()).filter(({ tool }) => BROWSER_TOOLS.includes(tool))
  const key = await findStorer(search, at, calls.toReversed(), token)
  const cursor = key === undefined ? undefined : stepByKey(at.run.root, key)
  return cursor && { run: at.run, cursor }
}

/** `result` stands, unless it may read back a value that had no source when it was stored. */
export async function unlessReadBack(
  search: Search,
  reader: Place & { callId?: string },
  { token, result }: { token: string; result: Found },
  fromArguments: (at: Place) => Promise<Found>,
): Promise<Found> {
  const calls = search.isAtStorer ? [] : await reader.run.latestCalls()
  const readAt = calls.findLastIndex((call) => call.nodeKey === reader.cursor.key && call.callId === reader.callId)
  const key = await findStorer(search, reader, calls.slice(0, Math.max(readAt, 0)), token)
  if (key === undefined) return result
  const cursor = stepByKey(reader.run.root, key)
  if (cursor === undefined) return UNKNOWN
  search.isAtStorer = true
  try {
    const stored = await fromArguments({ run: reader.run, cursor })
    return stored === undefined || stored.from === 'unknown' ? stored : result
  } finally {
    search.isAtStorer = false
  }
}
