// A tool may give back what another step of the run has stored with a tool, such as a file or a draft record.

import type { Cursor } from '../engine/tree.js'
import { own } from '../values/json.js'
import { stepAt } from './scope.js'
import { type Found, type Place, type Search, UNKNOWN } from './search.js'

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

/** The key of the first other step that had the token in the arguments of a call that was no `read`, before the reader's call. */
async function findStorer(
  search: Search,
  { run, cursor }: Place,
  callId: string | undefined,
  token: string,
): Promise<string | undefined> {
  const calls = await run.latestCalls()
  const readAt = calls.findLastIndex((call) => call.nodeKey === cursor.key && call.callId === callId)
  for (const { nodeKey, tool, args } of calls.slice(0, Math.max(readAt, 0))) {
    if (nodeKey === cursor.key || (own(cursor.program.tools, tool)?.risk ?? 'read') === 'read') continue
    const step = stepAt(run.root, nodeKey)
    if (step && areOtherItems(cursor, step)) continue
    if (search.holds(await run.unpack(args), token)) return nodeKey
  }
  return undefined
}

/** `result` stands, unless it may read back a value that had no source when it was stored. */
export async function unlessReadBack(
  search: Search,
  reader: Place & { callId?: string },
  { token, result }: { token: string; result: Found },
  fromArguments: (at: Place) => Promise<Found>,
): Promise<Found> {
  const key = search.isAtStorer ? undefined : await findStorer(search, reader, reader.callId, token)
  if (key === undefined) return result
  const cursor = stepAt(reader.run.root, key)
  if (cursor === undefined) return UNKNOWN
  search.isAtStorer = true
  try {
    const stored = await fromArguments({ run: reader.run, cursor })
    return stored === undefined || stored.from === 'unknown' ? stored : result
  } finally {
    search.isAtStorer = false
  }
}
