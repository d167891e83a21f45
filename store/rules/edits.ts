// A person's edit meets the call's rules before it is accepted.

import type { Policy } from '../../core/contract/tool.js'
import { readsCalls } from '../../core/rules/judge.js'
import { judgeRules, NO_HISTORY, type Ruling, rulesOn } from '../../core/rules/ruling.js'
import type { JsonObject } from '../../core/values/json.js'
import type { StoredApproval } from '../approvals.js'
import { readProgram } from '../programs.js'
import type { RunTransaction } from '../run-transaction.js'
import { readHistory } from './history.js'

/** Undefined for an approval that does not say where its call comes from. The worker judges every edit again. */
export async function judgeEditByRules(
  { sql, run }: RunTransaction,
  { approval: { tool }, viewpoint }: StoredApproval,
  args: JsonObject,
  policies: Policy[],
): Promise<Ruling | undefined> {
  if (tool === null || viewpoint === undefined) return undefined
  const rules = rulesOn(tool, policies, await readProgram(sql, run.program), viewpoint)
  const history = rules.some(readsCalls) ? await readHistory(sql, run, viewpoint) : NO_HISTORY
  // An effect that is at work has no result to judge by yet. The worker waits for it.
  const unseen = history.unseen.filter((effect) => !('live' in effect && effect.live))
  return judgeRules(rules, { tool, args, caller: run.caller }, { seen: history.seen, unseen })
}
