// The customer of a booking: makes it fail or cancels it as planned, answers what is asked, and retries it.

import { setTimeout as delay } from 'node:timers/promises'
import { LAST_CHANCE_MS, PATIENCE_MS } from './customer.js'

export function bookerOf({ temporal }, { ask }, supplier) {
  function decisionOn({ kind, tool, args, show }, { plan, mended }) {
    if (kind === 'review') {
      if (mended || plan.ending === 'succeeded') return { decision: 'approve' }
      // A run that is to be cancelled is kept here, so that it cannot succeed first.
      return plan.ending === 'failed' ? { decision: 'reject' } : undefined
    }
    if (kind === 'outcome') {
      const value = supplier.resultOf(show.idempotencyKey)
      if (value !== undefined) return { decision: 'respond', value }
      return Date.now() > Date.parse(show.mayActUntil) ? { decision: 'approve' } : undefined
    }
    if (kind !== 'escalation') supplier.agree(tool, args)
    else if (plan.remedy === 'leave open') return undefined
    else if (plan.remedy === 'try again') supplier.stopRefusingUndo(plan.booking, plan.stubborn)
    else {
      supplier.undoByHand(show.result.receipt)
      return { decision: 'respond', value: 'undone by hand' }
    }
    return { decision: 'approve' }
  }

  /** A conflict is no error: a reset or a callback may have come between the look and the request. */
  async function post(record, path, body) {
    const reply = await ask('POST', path, body)
    if (reply.status >= 400 && reply.status !== 409) record.errors.push(reply.body)
    return reply.status < 300
  }

  /** A run that has ended and was then reset is opened again only when its new workflow gets to it. */
  const isClosed = (id) =>
    temporal
      .withDeadline(Date.now() + 3000, () => temporal.workflow.getHandle(id).describe())
      .then(
        ({ status }) => status.name !== 'RUNNING',
        () => false,
      )

  /** What Belay says of the run, if nothing more will happen to it unless the customer acts. */
  async function viewAtRest({ id, plan }, seen, pending) {
    const isLeftOpen =
      plan.remedy === 'leave open' && pending.length > 0 && pending.every(({ kind }) => kind === 'escalation')
    if (!isLeftOpen && !(seen.endedAt && !seen.undoing && pending.length === 0 && (await isClosed(id))))
      return undefined
    const view = await viewOf(id)
    const { run, effects, approvals } = view
    if (!isLeftOpen) return run.endedAt && !run.undoing ? view : undefined
    const isOwed = effects.some(({ status }) => status === 'unknown')
    return !isOwed && run.status !== 'running' && approvals.some(({ status }) => status === 'pending')
      ? view
      : undefined
  }

  async function viewOf(id) {
    const paths = [`/v1/runs/${id}`, `/v1/runs/${id}/effects`, `/v1/approvals?runId=${id}`]
    const [run, effects, approvals] = await Promise.all(paths.map((path) => ask('GET', path)))
    return { run: run.body, effects: effects.body.data ?? [], approvals: approvals.body.data ?? [] }
  }

  /** Answers the run until it is at rest, and keeps what Belay then says of it as `after`. */
  async function settle(record, patienceMs = PATIENCE_MS) {
    const { id, plan } = record
    record.stuck = false
    for (const giveUpAt = Date.now() + patienceMs; Date.now() < giveUpAt; await delay(300)) {
      const { body: run } = await ask('GET', `/v1/runs/${id}?wait=2`)
      const pending = (await ask('GET', `/v1/approvals?status=pending&runId=${id}`)).body.data ?? []
      for (const approval of pending) {
        const decision = decisionOn(approval, record)
        if (decision && (await post(record, `/v1/approvals/${approval.id}/decision`, decision)))
          record.decisions.push({ id: approval.id, ...decision })
      }
      record.after = await viewAtRest(record, run, pending)
      if (record.after === undefined) continue
      if (!plan.retried || record.retried || record.after.run.status === 'succeeded') return record
      supplier.stopRefusing(plan.booking, plan.stopsAt)
      record.mended = true
      record.retried = await post(record, `/v1/runs/${id}/retry`, {})
    }
    return Object.assign(record, { stuck: true, after: await viewOf(id) })
  }

  async function follow(plan, onAccepted) {
    const { booking, ending, stopsAt, stubborn } = plan
    if (ending === 'failed') supplier.refuse(booking, stopsAt)
    if (stubborn) supplier.refuseUndo(booking, stubborn)
    const made = supplier.whenMade(booking, stopsAt)
    const body = { graph: 'booking', input: { booking } }
    const accepted = await ask('POST', '/v1/runs', body, { 'idempotency-key': `booking/${booking}` })
    if (accepted.status >= 400) throw new Error(`A booking was refused: ${JSON.stringify(accepted.body)}`)
    const record = { plan, id: accepted.body.id, decisions: [], errors: [] }
    onAccepted(record.id)
    if (ending === 'cancelled')
      made
        .then(() => delay(plan.cancelAfterMs))
        .then(() => post(record, `/v1/runs/${record.id}/cancel`, {}))
        .catch((error) => record.errors.push(error.message))
    return settle(record)
  }

  /**
   * For when the faults have stopped. A reset may have opened a booking again after its customer had left it, and one
   * that the faults only kept from its end is not stuck.
   */
  async function settleAll(records) {
    const [late, rested] = [true, false].map((stuck) => records.filter((record) => record.stuck === stuck))
    await Promise.all(late.map((record) => settle(record, LAST_CHANCE_MS)))
    for (const record of rested) await settle(record)
  }

  return { follow, settleAll }
}
