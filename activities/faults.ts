import type { FailureCode } from '../core/errors/failure.js'
import { messageOf } from '../core/errors/thrown.js'
import { type Account, describeExcess, RUN_ACCOUNT, TENANT_ACCOUNT } from '../core/loop/budget.js'
import type { Services } from './services.js'
import type { Fault } from './types.js'

export function fault(code: FailureCode, message: string, reason?: string): Fault {
  return { status: 'failed', code, message, reason }
}

/** What was thrown, as text that a run's readers may see. */
export function safeMessageOf({ harness }: Services, error: unknown): string {
  return harness.redactor.hideSecrets(messageOf(error))
}

export function overBudget(account: Account, unit?: 'tokens' | 'usd'): Fault {
  const budget = account.id === RUN_ACCOUNT ? 'run' : account.id === TENANT_ACCOUNT ? 'tenant' : 'node'
  return { ...fault('budget_exceeded', describeExcess(account, unit), unit), budget }
}
