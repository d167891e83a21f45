// A call's way through its lines. If it has to wait, its activity ends, and its workflow makes it again when invited.

import type { Grant } from '../../core/loop/budget.js'
import type { Needs } from '../../core/loop/lines.js'
import { canonicalJson, jsonCopy } from '../../core/values/json.js'
import {
  findOccupied,
  findQueued,
  joinLine,
  moveToLine,
  replaceLimits,
  useInvitation,
} from '../../store/queued-calls.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { IN_LINE, LeftInLine } from '../enter.js'
import type { Services } from '../services.js'
import type { Envelope, Queued } from '../types.js'
import type { Work } from '../whole-values.js'
import { isReferral } from '../workers/referral.js'
import { findRoom } from './room.js'

/** The lines that each activity has had to do with. There may be room in them once it has ended. */
const touched = new WeakMap<Envelope, string[]>()

/** On `granted`, the call has to be claimed in the same transaction. */
export async function passLines(
  { config }: Services,
  transaction: RunTransaction,
  envelope: Envelope,
  needs: Needs,
): Promise<Exclude<Grant, { status: 'wait' }> | typeof IN_LINE> {
  const { sql, run } = transaction
  const { ticket = '', invited } = envelope
  const { lines, full, funds } = await findRoom(transaction, config.tenants, ticket, needs)
  if (funds.status === 'exceeded' || (funds.status === 'granted' && lines.length === 0 && !invited)) return funds
  touched.set(envelope, [...(touched.get(envelope) ?? []), ...lines])

  const [own, occupied] = await Promise.all([findQueued(transaction, ticket), findOccupied(sql, lines)])
  if (own !== undefined && canonicalJson(own.limits) !== canonicalJson(jsonCopy(needs.limits))) {
    await replaceLimits(sql, own, needs.limits)
    touched.get(envelope)?.push(own.line)
  }
  // Only a call that was invited may pass those that wait.
  const line = own?.invited ? full[0] : (own?.line ?? lines.find((each) => [...full, ...occupied].includes(each)))
  if (line === undefined && funds.status === 'granted') {
    if (own !== undefined) await useInvitation(sql, run.id, ticket)
    return funds
  }
  const stand = own === undefined ? joinLine : moveToLine
  stand(transaction, ticket, line as string, needs)
  return IN_LINE
}

export function queueing<Args extends unknown[], Reply>(work: Work<Args, Reply>): Work<Args, Reply | Queued> {
  return async (services, envelope, ...args) => {
    const { database, inviter } = services
    const { runId, ticket = '', invited } = envelope
    let comesAgain = false
    try {
      return await work(services, envelope, ...args)
    } catch (error) {
      comesAgain = error instanceof LeftInLine || isReferral(error)
      if (!(error instanceof LeftInLine)) throw error
      return { status: 'queued' }
    } finally {
      // It may have come and had no use for its turn, as when its model is down. If this fails, the invitation lapses.
      const unused = invited && !comesAgain ? await useInvitation(database, runId, ticket).catch(() => []) : []
      for (const line of new Set([...unused, ...(touched.get(envelope) ?? [])])) void inviter.serve(line)
    }
  }
}
