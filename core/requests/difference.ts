// A request's messages are stored as their difference from an earlier request's.

/** Names a stored part: its digest, and the run that stores it. */
export type PartId = `${string}@${string}`

/** The first `kept` messages of the call `base`, and then `parts`. */
export type Difference = { base: string | null; kept: number; parts: PartId[] }

export const partId = (digest: string, runId: string): PartId => `${digest}@${runId}`
const digestIn = (id: PartId): string => id.slice(0, id.indexOf('@'))

/** The parts of a call's messages. One is undefined if the call that named it has been deleted. */
export function partsOf(id: string | null, calls: Map<string, Difference>): (PartId | undefined)[] {
  const parts: (PartId | undefined)[] = []
  let wanted = Infinity
  for (let call = calls.get(id ?? ''); call !== undefined && wanted > 0; call = calls.get(call.base ?? '')) {
    const { kept } = call
    if (wanted === Infinity) parts.length = kept + call.parts.length
    for (const [index, part] of call.parts.entries()) if (kept + index < wanted) parts[kept + index] = part
    wanted = Math.min(wanted, kept)
  }
  return [...parts]
}

/**
 * A message that the earlier request had stays with the run that first sent it, also if it has moved. Each is taken
 * only once, so that a second "yes" is this run's own and outlives the first.
 */
export function differenceFrom(
  earlier: (PartId | undefined)[],
  digests: string[],
  runId: string,
): Omit<Difference, 'base'> {
  const differs = digests.findIndex((digest, index) => !earlier[index]?.startsWith(`${digest}@`))
  const kept = differs < 0 ? digests.length : differs
  const spare = new Map<string, PartId[]>()
  for (const id of earlier.slice(kept)) if (id) spare.set(digestIn(id), [...(spare.get(digestIn(id)) ?? []), id])
  return { kept, parts: digests.slice(kept).map((digest) => spare.get(digest)?.shift() ?? partId(digest, runId)) }
}
