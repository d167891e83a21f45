// Before a model is called: its journal entry, its limits and the budgets all have to let it.

import type { ModelConfig } from '../../core/contract/model.js'
import type { Limit } from '../../core/loop/budget.js'
import { limitsOfModel } from '../../core/loop/lines.js'
import { limitsOf } from '../../core/people/tenants.js'
import { priceOf } from '../../harness/models/cost.js'
import { claim, type JournalEntry } from '../../store/journal.js'
import { accountsOf, type Reservation, reserve } from '../../store/ledger.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { type Held, IN_LINE, NOT_YET } from '../enter.js'
import { overBudget } from '../faults.js'
import { passLines } from '../lines/queueing.js'
import type { Services } from '../services.js'
import type { Call, Envelope, Fault } from '../types.js'

/** The output that a call is allowed, and has to be able to pay for, when its model states no `maxOutputTokens`. */
const DEFAULT_OUTPUT_TOKENS = 8192

export function outputAllowance({ maxOutputTokens, contextWindow = Infinity }: ModelConfig): number {
  return Math.floor(Math.min(maxOutputTokens ?? Math.min(DEFAULT_OUTPUT_TOKENS, contextWindow / 4), contextWindow / 2))
}

export type Wanted = {
  envelope: Envelope
  key: string
  call: Call
  name: string
  model: ModelConfig
  inputTokens: number
  outputTokens?: number
  leastOutputTokens?: number
}
export type Admitted = { reservation: Reservation; failures: number; maxOutputTokens?: number; cappedBy?: Limit }

export async function admitCall(
  services: Services,
  transaction: RunTransaction,
  wanted: Wanted,
  seen: JournalEntry | undefined,
): Promise<Admitted | Fault | Held> {
  const { envelope, key, name, model, inputTokens } = wanted
  const { site, accounts } = wanted.call
  const tenant = limitsOf(services.config.tenants, transaction.run.tenant).budget
  const budgets = accountsOf(transaction, { accounts, tenant })
  if (model.price === undefined && budgets.some(({ usd }) => usd !== undefined)) {
    const message = `A budget in usd cannot be kept with the model "${name}", which has no price.`
    return { status: 'failed', code: 'budget_exceeded', reason: 'unpriced', message }
  }
  const outputTokens = Math.min(wanted.outputTokens ?? Infinity, outputAllowance(model))
  const limits = limitsOfModel(name, model)
  const demand = { inputTokens, outputTokens, leastOutputTokens: wanted.leastOutputTokens, price: priceOf(model) }
  const funds = await passLines(services, transaction, envelope, { limits, accounts, demand })
  if (funds === IN_LINE) return funds
  if (funds.status === 'exceeded') return overBudget(funds.account, funds.unit)

  const { leaseMs } = services.leases
  const claimed = await claim(transaction, { key, nodeKey: site.key, seen, leaseMs, deadlineMs: 0, limits })
  if (claimed === undefined) return NOT_YET

  const reservation: Reservation = {
    claim: claimed,
    node: site.path,
    kind: 'model',
    name,
    accounts,
    worstCase: funds.worstCase,
  }
  reserve(transaction, reservation)
  if (seen?.state === 'claimed') transaction.emit('model.reset', site.path, { step: key, attempt: seen.claims })
  const capped = budgets.length > 0 || (wanted.outputTokens ?? model.maxOutputTokens) !== undefined
  return {
    reservation,
    failures: seen?.failures ?? 0,
    maxOutputTokens: capped ? funds.outputTokens : undefined,
    cappedBy: funds.cappedBy,
  }
}
