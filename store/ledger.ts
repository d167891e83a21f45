// What calls reserve and spend. A try that never reports its usage stays charged at its worst case.

import type { SpendingLimit } from '../core/contract/config.js'
import type { TokenUsage } from '../core/contract/model.js'
import {
  type Account,
  type Amount,
  type Balance,
  RUN_ACCOUNT,
  runAccount,
  TENANT_ACCOUNT,
} from '../core/loop/budget.js'
import { lockName, type Sql } from './database.js'
import type { Claim } from './journal.js'
import type { RunTransaction } from './run-transaction.js'
import { addSpending, readSpending } from './tenant-spending.js'

const NOTHING: Amount = { tokens: 0, usd: 0 }

/** The budgets that a call falls under, besides its run's own. */
type Budgets = { accounts: Account[]; tenant: SpendingLimit | undefined }

function tenantAccount({ run }: RunTransaction, limit?: SpendingLimit): Account | undefined {
  if (run.tenant === null || limit === undefined) return undefined
  const { usd, tokens, per = 'month' } = limit
  return { id: TENANT_ACCOUNT, owner: `the tenant "${run.tenant}" for this ${per}`, usd, tokens }
}

/** Those that set a limit. */
export function accountsOf(transaction: RunTransaction, { accounts, tenant }: Budgets): Account[] {
  const all = [tenantAccount(transaction, tenant) ?? [], runAccount(transaction.run.budget), accounts].flat()
  return all.filter(({ tokens, usd }) => tokens !== undefined || usd !== undefined)
}

/** The run's lock does not keep the tenant's other runs from reserving the same money. */
export function lockBudgets({ sql, run }: RunTransaction, { tenant }: Budgets): void {
  if (run.tenant !== null && tenant !== undefined) lockName(sql, `tenant:${run.tenant}`)
}

async function tenantBalances(transaction: RunTransaction, limit?: SpendingLimit): Promise<Balance[]> {
  const { sql, run } = transaction
  const account = tenantAccount(transaction, limit)
  return account ? [{ account, ...(await readSpending(sql, run.tenant ?? '', limit?.per ?? 'month')) }] : []
}

export async function readBalances(transaction: RunTransaction, budgets: Budgets): Promise<Balance[]> {
  const { accounts } = budgets
  const { sql, run } = transaction
  const [ofTenant, held, inFlight] = await Promise.all([
    tenantBalances(transaction, budgets.tenant),
    sql.rows<Amount & { id: string }>(
      'select id, held_tokens as tokens, held_usd as usd from accounts where run_id = $1 and id = any($2)',
      [run.id, accounts.map(({ id }) => id)],
    ),
    sql.rows<Amount & { id: string }>(
      `select id, sum(held_tokens) as tokens, sum(held_usd) as usd
       from ledger join journal on key = call_key and claims = claim, unnest(accounts || $2::text) as id
       where ledger.run_id = $1 and not settled and state = 'claimed' and lease_until > clock_timestamp() group by id`,
      [run.id, RUN_ACCOUNT],
    ),
  ])
  held.push({ id: RUN_ACCOUNT, tokens: run.heldTokens, usd: run.heldUsd })
  const balanceOf = (account: Account): Balance => ({
    account,
    held: held.find(({ id }) => id === account.id) ?? NOTHING,
    inFlight: inFlight.find(({ id }) => id === account.id) ?? NOTHING,
  })
  return [...ofTenant, ...[runAccount(run.budget), ...accounts].map(balanceOf)]
}

export type Reservation = {
  claim: Claim
  node: string
  kind: 'model' | 'tool'
  name: string
  accounts: Account[]
  worstCase: Amount
}

function hold({ sql, run }: RunTransaction, { claim, accounts }: Reservation, { tokens, usd }: Amount): void {
  if (run.tenant !== null) addSpending(sql, run.tenant, claim, { tokens, usd })
  run.heldTokens += tokens
  run.heldUsd += usd
  if (accounts.length === 0) return
  sql.write(
    `insert into accounts (run_id, id, held_tokens, held_usd) select $1, unnest($2::text[]), $3, $4
     on conflict (run_id, id) do update set held_tokens = accounts.held_tokens + $3, held_usd = accounts.held_usd + $4`,
    [run.id, accounts.map(({ id }) => id), tokens, usd],
  )
}

export function reserve(transaction: RunTransaction, reservation: Reservation): void {
  const { claim, node, kind, name, accounts, worstCase } = reservation
  const { sql, run } = transaction
  sql.write(
    'insert into ledger (call_key, claim, run_id, node, kind, name, accounts, held_tokens, held_usd) values ($1, $2, $3, $4, $5, $6, $7, $8, $9)',
    [claim.key, claim.number, run.id, node, kind, name, accounts.map(({ id }) => id), worstCase.tokens, worstCase.usd],
  )
  hold(transaction, reservation, worstCase)
  if (kind === 'model') run.unmeteredCalls++
}

/** `costUsd` is null for a model without a price. */
export type Spent = { usage: TokenUsage; costUsd: number | null }

/** Replaces a reservation with what was really spent. */
export async function settle(
  transaction: RunTransaction,
  reservation: Reservation,
  { usage, costUsd }: Spent,
): Promise<void> {
  const { sql, run } = transaction
  const { claim, worstCase } = reservation
  const spent = { tokens: usage.inputTokens + usage.outputTokens, usd: costUsd ?? 0 }
  const settled = await sql.rows(
    `update ledger set settled = true, held_tokens = $3, held_usd = $4, input_tokens = $5, cached_input_tokens = $6,
       output_tokens = $7, cost_usd = $8 where call_key = $1 and claim = $2 and not settled returning claim`,
    [
      claim.key,
      claim.number,
      spent.tokens,
      spent.usd,
      usage.inputTokens,
      usage.cachedInputTokens,
      usage.outputTokens,
      costUsd,
    ],
  )
  if (settled.length === 0) return
  hold(transaction, reservation, { tokens: spent.tokens - worstCase.tokens, usd: spent.usd - worstCase.usd })
  run.inputTokens += usage.inputTokens
  run.outputTokens += usage.outputTokens
  run.costUsd += spent.usd
  if (reservation.kind === 'model') run.unmeteredCalls--
  if (costUsd === null) run.unpricedCalls++
}

/** The requests that a model has been sent in the last minute. */
export async function readLastMinute(sql: Sql, model: string): Promise<{ requests: number; tokens: number }> {
  const [made = { requests: 0, tokens: 0 }] = await sql.rows<{ requests: number; tokens: number }>(
    `select count(*) as requests, coalesce(sum(held_tokens), 0) as tokens from ledger
     where kind = 'model' and name = $1 and at > statement_timestamp() - interval '1 minute'`,
    [model],
  )
  return made
}
