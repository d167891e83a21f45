// Reads back what models were sent.

import { type Difference, partsOf } from '../../core/requests/difference.js'
import type { StoredBody } from '../../core/requests/parts.js'
import type { Sql } from '../database.js'
import { readParts } from './parts.js'
import type { RequestRow } from './record.js'

export type StoredRequest = StoredBody & Pick<RequestRow, 'notes'> & { id: string; runId: string; model: string }
type Link = Difference & { id: string; runId: string; model: string; request: RequestRow | null }

const CHAINS = `with recursive chain as (
    select id, base, kept from model_calls where id = any($1) and kept is not null
    union
    select earlier.* from chain,
      lateral (select id, base, kept from model_calls where id = chain.base offset 0) as earlier where chain.kept > 0
  ) select id, chain.base, chain.kept, parts, run_id as "runId", model, case when id = any($1) then request end as request
  from chain join model_calls using (id)`

/** By call id. Requests share the parts that they have in common, so this takes the memory of one conversation. */
export async function readRequests(sql: Sql, ids: string[]): Promise<Map<string, StoredRequest>> {
  const links = new Map((await sql.rows<Link>(CHAINS, [ids])).map((link) => [link.id, link]))
  const calls = [...links.values()].flatMap(({ request, ...link }) =>
    request === null ? [] : [{ ...link, ...request, messages: partsOf(link.id, links) }],
  )
  const wanted = calls.flatMap(({ fields, messages }) => [
    ...fields.flatMap(([, value]) => (typeof value === 'string' ? [] : value.part)),
    ...messages.filter((id) => id !== undefined),
  ])
  const parts = await readParts(sql, wanted)

  const requests = new Map<string, StoredRequest>()
  for (const call of calls) {
    const fields = call.fields.flatMap(([name, value]): StoredBody['fields'] => {
      const part = typeof value === 'string' ? [value] : parts.get(value.part)
      return part === undefined ? [] : [[name, part]]
    })
    // Otherwise its run has been deleted since the first statement.
    if (fields.length === call.fields.length)
      requests.set(call.id, { ...call, fields, messages: call.messages.map((id) => id && parts.get(id)) })
  }
  return requests
}
