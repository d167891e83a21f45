// Holds a call to its rules. It happens under the run's lock, in the transaction that opens its gate or claims it.

import { type Breach, readsCalls } from '../../core/rules/judge.js'
import {
  describeBreaches,
  type History,
  judgeRules,
  NO_HISTORY,
  type Ruling,
  redactBreaches,
  rulesOn,
  unlistedBefore,
  withDoubt,
} from '../../core/rules/ruling.js'
import { digest } from '../../core/values/digest.js'
import type { JsonObject } from '../../core/values/json.js'
import { readHistory } from '../../store/rules/history.js'
import { readSeenCalls } from '../../store/rules/seen-calls.js'
import { lockFamily, type RunTransaction } from '../../store/run-transaction.js'
import { NOT_YET } from '../enter.js'
import { fault } from '../faults.js'
import type { Services } from '../services.js'
import type { ToolReply } from '../types.js'
import { storeFault } from './record.js'
import type { Screened } from './screen.js'

/** The arguments that would run, and whether a person has put them in place of the proposal. */
type Subject = { args: JsonObject; edited: boolean }
export type Passed = Omit<Ruling, 'breaches'>

/** The calls before this one in its turn that the list of effects cannot tell of. They count as made. */
async function earlierInTurn({ sql }: RunTransaction, call: Screened): Promise<History['unseen']> {
  const { request, viewpoint, isEffect, tool } = call
  const head = viewpoint.heads.at(-1)
  if (request.call === undefined || head === undefined) return []
  const { proposed } = await readSeenCalls(sql, head)
  return unlistedBefore(proposed, request.call.id, isEffect && tool.workspace !== 'only', request.site.key)
}

async function judge(
  { config }: Services,
  transaction: RunTransaction,
  call: Screened,
  args: JsonObject,
): Promise<Ruling | typeof NOT_YET> {
  const { sql, run } = transaction
  const { rules, request, viewpoint, keys } = call
  const proposal = { tool: request.tool, args, caller: run.caller }
  if (!rules.some(readsCalls)) return judgeRules(rules, proposal, NO_HISTORY)

  lockFamily(transaction)
  const { seen, unseen, doubtful } = await readHistory(sql, run, viewpoint, keys.result)
  const bySeenAlone = judgeRules(rules, proposal, { seen, unseen: [] })
  if (bySeenAlone.breaches.length > 0) return bySeenAlone

  const atWork = unseen.filter(({ live }) => live)
  // Effects under such rules take turns, so that each is judged with the results of those before it.
  const isRuled = (tool: string): boolean => rulesOn(tool, config.policies, call.program, viewpoint).some(readsCalls)
  if (call.isEffect && atWork.some(({ call }) => isRuled(call.tool))) return NOT_YET
  const others = [...unseen, ...(await earlierInTurn(transaction, call))]
  const ruling = others.length === 0 ? bySeenAlone : judgeRules(rules, proposal, { seen, unseen: others })
  // The result that another effect is about to give may be all that is missing.
  if (ruling.breaches.length > 0 && atWork.length > 0) return NOT_YET
  return withDoubt(ruling, rules, proposal, { seen, unseen: others, doubtful })
}

/** A call that the workflow carries out has no journal entry, so an event says that it has met its rules. */
const clearanceId = ({ request: { site, call } }: Screened): string => digest('cleared', site.key, call?.id)

export async function noteClearance(transaction: RunTransaction, call: Screened): Promise<void> {
  const id = clearanceId(call)
  if (call.rules.length === 0 || (await transaction.seen([id])).has(id)) return
  transaction.emit('tool.cleared', call.request.site.path, { tool: call.request.tool }, { id })
}

function refuse(
  { harness }: Services,
  transaction: RunTransaction,
  { request, keys }: Screened,
  { args, edited }: Subject,
  found: Breach[],
): Promise<ToolReply> {
  const breaches = redactBreaches(found, harness.redactor.hideSecrets)
  const refusal = fault('denied', `This call to ${request.tool} was stopped. ${describeBreaches(breaches)}`, 'rule')
  const audit = { input: args, rules: breaches.map(({ name, expected }) => ({ name, expected })) }
  return storeFault(
    transaction,
    request,
    keys.call,
    { ...refusal, breaches, editedArgs: edited ? args : undefined },
    audit,
  )
}

/** A refusal is stored, so that a replay meets it too. */
export async function passRules(
  services: Services,
  transaction: RunTransaction,
  call: Screened,
  subject: Subject,
): Promise<Passed | { reply: ToolReply } | typeof NOT_YET> {
  if (call.rules.length === 0) return { passed: [] }
  if (call.tool.run === undefined && (await transaction.seen([clearanceId(call)])).size > 0) return { passed: [] }
  const ruling = await judge(services, transaction, call, subject.args)
  if (ruling === NOT_YET || ruling.breaches.length === 0) return ruling
  return { reply: await refuse(services, transaction, call, subject, ruling.breaches) }
}
