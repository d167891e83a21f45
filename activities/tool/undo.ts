// Undoes the effects that are due, the newest first. Each undo is a tool call like any other, with its gate and key.

import type { Interrupted } from '../../core/engine/outcome.js'
import type { Site } from '../../core/engine/site.js'
import { ExpressionError } from '../../core/expression/evaluate.js'
import { render } from '../../core/expression/template.js'
import { combineGates } from '../../core/gate/terms.js'
import { digest } from '../../core/values/digest.js'
import { findLatest, openApproval } from '../../store/approvals.js'
import type { StoredEffect } from '../../store/effects.js'
import { UNDO_SUFFIX } from '../../store/journal.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { changeUndo, findNextDue } from '../../store/undo.js'
import { bodyOf, consultGate } from '../approvals.js'
import { enter } from '../enter.js'
import { fault } from '../faults.js'
import type { Services } from '../services.js'
import type { Envelope, ResolveRequest, ToolReply, Waiting } from '../types.js'
import { callTool } from './call-tool.js'

const TRIES = 3
/** The workflow asks again at once, so that each undo is an activity of its own. */
const MORE: Waiting = { status: 'waiting', topic: '', ms: 0 }

function siteOf({ node, nodeKey, undoTries }: StoredEffect): Site {
  return { path: node, key: nodeKey + UNDO_SUFFIX, visit: 1, round: 0, attempt: undoTries + 1 }
}

async function callUndo(
  services: Services,
  envelope: Envelope,
  effect: StoredEffect,
  { close }: ResolveRequest,
): Promise<ToolReply | Waiting> {
  const { undo, args, result, key } = effect
  if (undo === null) throw new Error(`The effect ${key} has no undo`)
  try {
    return await callTool(services, envelope, {
      tool: undo.tool,
      args: render(undo.args, { args, result }),
      undoes: key,
      site: siteOf(effect),
      position: key,
      occurrence: { effect: 1, proposal: 1 },
      caller: 'node',
      attempts: TRIES,
      accounts: [],
      objection: `It undoes ${effect.tool}, and a reviewer does not know what that was for.`,
      ifRejected: 'changes_nothing',
      close,
    })
  } catch (error) {
    if (error instanceof ExpressionError) return fault('expression_failed', `In the undo's arguments: ${error.message}`)
    throw error
  }
}

async function recordUndone(transaction: RunTransaction, effect: StoredEffect, by?: string): Promise<void> {
  if (await changeUndo(transaction, effect, { state: 'undone' }))
    transaction.emit('effect.undone', effect.node, { tool: effect.tool, step: effect.key, by })
}

async function record(transaction: RunTransaction, effect: StoredEffect, reply: ToolReply): Promise<unknown> {
  // A result that cannot be kept does not change that the undo has happened.
  if (reply.status === 'done' || (reply.status === 'failed' && reply.tookEffect))
    return recordUndone(transaction, effect)
  if (reply.status === 'rejected') return changeUndo(transaction, effect, { state: null, leftAlone: true })
  // A gate that was closed is opened again for a new try.
  if (reply.status === 'interrupted') return changeUndo(transaction, effect, { state: 'due', anotherTry: true })
  const error = reply.status === 'failed' ? reply.message : 'Nobody decided in time.'
  if (await changeUndo(transaction, effect, { state: 'failed', error }))
    transaction.emit('effect.undo_failed', effect.node, { tool: effect.tool, step: effect.key, error })
  return undefined
}

/** Hands an undo that has failed to a person. */
async function escalate(
  transaction: RunTransaction,
  effect: StoredEffect,
  request: ResolveRequest,
): Promise<Waiting | Interrupted> {
  const { key, tool, args, result, undoError } = effect
  const subject = digest('undo failed', key, effect.undoTries)
  const { approval, asked } = await findLatest(transaction, subject)
  const question = `Should the undo of ${tool} be tried again? Any older effects are undone once this is answered.`
  const show = { question, error: { message: undoError }, result }
  const body = bodyOf(effect.voters ?? combineGates([]), {
    title: `${tool} could not be undone`,
    reason: undoError ?? '',
    tool,
    args,
    show,
    ifRejected: 'changes_nothing',
  })
  const counts = approval !== undefined && ['pending', 'approved', 'answered', 'rejected'].includes(approval.status)
  const open = counts
    ? approval
    : openApproval(transaction, { subject, asked, site: siteOf(effect), kind: 'escalation', body })
  const answer = await consultGate(transaction, open, request)
  if (answer.status === 'waiting' || answer.status === 'interrupted') return answer
  if (answer.status === 'answered') await recordUndone(transaction, effect, answer.by)
  else if (answer.status === 'approved') await changeUndo(transaction, effect, { state: 'due', anotherTry: true })
  else await changeUndo(transaction, effect, { state: 'failed', leftAlone: true, error: undoError ?? undefined })
  return MORE
}

/**
 * Takes the next step, and gives undefined when nothing is due. An undo that has failed holds up the older ones until a
 * person has answered. If one that restores an earlier value were tried again after them, it would bring that value back.
 */
export async function undoNext(
  services: Services,
  envelope: Envelope,
  request: ResolveRequest,
): Promise<Waiting | Interrupted | undefined> {
  const next = await enter(services, envelope, async (transaction) => {
    const newest = await findNextDue(transaction, request.site.key)
    return newest?.undoState === 'failed' ? escalate(transaction, newest, request) : newest
  })
  if (next === undefined || 'status' in next) return next

  const reply = await callUndo(services, envelope, next, request)
  if (reply.status === 'waiting') return reply
  await enter(services, envelope, (transaction) => record(transaction, next, reply))
  return reply.status === 'interrupted' && request.close !== undefined ? reply : MORE
}
