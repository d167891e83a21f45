// A chat's runs overlap, so an agent may propose what it has just asked for, or done, in another of them.

import { findMadeMeanwhile, isAskedInThread } from '../../store/overlaps.js'
import { readSeenCalls } from '../../store/rules/seen-calls.js'
import { lockFamily, type RunTransaction } from '../../store/run-transaction.js'
import { fault } from '../faults.js'
import type { ToolReply } from '../types.js'
import { storeFault } from './record.js'
import type { Screened } from './screen.js'

const ALREADY_ASKED =
  'The same call is already waiting for a decision or under way, from earlier in this conversation. It was not requested again.'
const ALREADY_MADE =
  'The same call has been started meanwhile, for another message of this conversation. It was not started again.'

/** An agent that has been shown the other call's result repeats it on purpose. */
async function isMadeUnseen(transaction: RunTransaction, { request, args, viewpoint }: Screened): Promise<boolean> {
  let unseen = await findMadeMeanwhile(transaction, request.tool, args)
  for (const head of unseen.length === 0 ? [] : viewpoint.heads) {
    const { calls } = await readSeenCalls(transaction.sql, head)
    unseen = unseen.filter((key) => !calls.some((call) => call.key === key))
  }
  return unseen.length > 0
}

/** For a call that has been neither asked about nor tried. */
export async function refuseRepeatInChat(transaction: RunTransaction, call: Screened): Promise<ToolReply | undefined> {
  const { request, run, keys, args, verdict, viewpoint } = call
  // A graph that an agent calls works for that agent.
  const isForAgent = request.caller !== 'check' && viewpoint.heads.length > 0
  const needsConsent = verdict.action !== 'allow' || verdict.waived
  if (!run.chat || !run.extendsThread || !isForAgent || !needsConsent) return undefined
  const refuse = (message: string): Promise<ToolReply> =>
    storeFault(transaction, request, keys.call, fault('denied', message, 'pending'))
  lockFamily(transaction)
  if (await isAskedInThread(transaction, request.tool, args)) return refuse(ALREADY_ASKED)
  return (await isMadeUnseen(transaction, call)) ? refuse(ALREADY_MADE) : undefined
}
