import { idPrefixIn } from '../core/search/run-text.js'
import { allPages, BelayError } from '../sdk/client.js'
import { connect } from './connect.js'
import { UsageError } from './exit.js'
import type { Invocation } from './invocation.js'
import { collect } from './listing.js'

const UUID_LENGTH = 36

/** Completes the start of a run's id. What matches no run is given back as it is, for the server to refuse. */
export async function completeRunId(invocation: Invocation, given: string): Promise<string> {
  const start = idPrefixIn([given.toLowerCase()])
  if (start === undefined || start.length === UUID_LENGTH) return given
  const client = connect(invocation)
  const found = await collect(allPages((after) => client.listRuns({ q: start, after, limit: 500 }))).catch((error) => {
    // A key that may not search is told that there is no such run.
    if (error instanceof BelayError && error.status === 403) return []
    throw error
  })
  // The search also finds the runs that only mention the id.
  const ids = found.map(({ id }) => id).filter((id) => id.startsWith(start))
  if (ids.length > 1) throw new UsageError(`Several runs start with ${given}: ${ids.join(', ')}`)
  return ids[0] ?? given
}
