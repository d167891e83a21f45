// Where the result of a call that finishes later is posted. The URL is all the proof that the sender needs.

import { setTimeout as delay } from 'node:timers/promises'
import { z } from 'zod'
import { anyJson, label } from '../../core/contract/values.js'
import { tryParse } from '../../core/gate/arguments.js'
import { digest } from '../../core/values/digest.js'
import { asText, type Json } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { keyOfToken, storeLaterResult } from '../../store/callbacks.js'
import type { Sql } from '../../store/database.js'
import { readSharedSecret } from '../../store/installation.js'
import { findEntry, type JournalEntry } from '../../store/journal.js'
import { type RunTransaction, withRun } from '../../store/run-transaction.js'
import type { ApiContext, App } from '../context.js'
import { replies } from '../http/parameters.js'
import { invalid, Problem } from '../http/problems.js'

const CLAIM_WITHIN_MS = 1000
const LOOK_EVERY_MS = 50

type Call = JournalEntry<{ identity?: string; via?: string } | null>
const Receipt = z.object({ status: z.enum(['accepted', 'repeated']) })

/** A quick read is claimed only once it has run for a moment, and may have called back by then. */
async function findCall(sql: Sql, key: string): Promise<Call | undefined> {
  for (let waited = 0; ; waited += LOOK_EVERY_MS) {
    const call = await findEntry<Call['reply']>(sql, key)
    if (call !== undefined || waited >= CLAIM_WITHIN_MS) return call
    await delay(LOOK_EVERY_MS)
  }
}

async function take(transaction: RunTransaction, key: string, value: Json): Promise<z.infer<typeof Receipt> | Problem> {
  const call = await findEntry<Call['reply']>(transaction.sql, key)
  if (call?.state === 'claimed' && (await storeLaterResult(transaction, call, value, 'callback')))
    return { status: 'accepted' }
  const identity = digest(value)
  if (call?.state === 'done' && call.reply?.identity === identity) return { status: 'repeated' }

  const id = digest('late callback', key, identity)
  if (!(await transaction.seen([id])).has(id)) {
    const data = { tool: call?.called?.tool, step: key, payload: abridge(asText(value), 2000) }
    transaction.emit('tool.callback_refused', call?.called?.node ?? null, data, { id })
  }
  return call?.state === 'done'
    ? new Problem(409, 'already_answered', 'This call has another result already.')
    : new Problem(410, 'call_ended', 'This call has failed or was cancelled, and takes no result any more.')
}

export function callbackRoutes(app: App, { database, config, deliver }: ApiContext): void {
  const schema = {
    tags: ['Runs'],
    summary: "Give a pending tool call its result. This is the call's `callbackUrl`, and needs no key",
    params: z.object({ token: label }),
    body: anyJson.optional(),
    security: [],
    response: replies({ 200: Receipt }),
  }
  app.post('/v1/callbacks/:token', { config: { access: 'proves itself' }, schema }, async ({ params, body = null }) => {
    const key = keyOfToken(await readSharedSecret(database), params.token)
    const call = key === undefined ? undefined : await findCall(database, key)
    if (call === undefined) throw new Problem(404, 'not_found', 'No call has this callback URL.')
    const output = config.tools.find(({ name }) => name === call.called?.tool)?.output
    const checked = output && (await tryParse(output, structuredClone(body)))
    if (checked && 'problem' in checked)
      throw invalid('invalid_request', [
        { path: '', message: `It does not meet the tool's output schema. ${checked.problem}` },
      ])

    const receipt = await withRun(database, call.runId, (transaction) => take(transaction, call.key, body))
    if (receipt instanceof Problem) throw receipt
    deliver()
    return receipt
  })
}
