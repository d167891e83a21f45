// Follows a tool's code into the callbacks and promises that it starts, so that what they throw is traced to its call.

import { AsyncLocalStorage, AsyncResource } from 'node:async_hooks'
import { abridge } from '../../core/values/text.js'
import { persist } from '../enter.js'
import { safeMessageOf } from '../faults.js'
import type { Services } from '../services.js'

const ERROR_LENGTH = 2000
/** A timer may go on throwing for ever. After this many, only the 10th, the 100th and so on are reported. */
const ALWAYS_REPORTED = 3

type ToolCall = { runId: string; node: string; tool: string; step: string }

class ToolScope {
  private uncaught = 0

  constructor(
    private readonly services: Services,
    readonly call: ToolCall,
  ) {}

  /** For an error that the tool's code has left to the process. The call's outcome is still what the tool says. */
  reportUncaught(err: unknown): void {
    const { services, call } = this
    const { runId, node, tool, step } = call
    const count = ++this.uncaught
    if (count > ALWAYS_REPORTED && !/^10+$/.test(String(count))) return
    services.log.error({ err, runId, node, tool, count }, 'A tool left an error uncaught')
    const error = abridge(safeMessageOf(services, err), ERROR_LENGTH)
    persist(services, runId, async (transaction) =>
      transaction.emit('tool.uncaught', node, { tool, step, error, count }),
    ).catch((cause: unknown) => services.log.warn({ err: cause, runId }, 'An uncaught error could not be stored'))
  }
}

const scopes = new AsyncLocalStorage<ToolScope>()

export function currentToolScope(): ToolScope | undefined {
  return scopes.getStore()
}

/** `work` gets a signal of its own, since listeners run in the scope of whoever aborts. */
export function inToolScope<T>(
  services: Services,
  call: ToolCall,
  signal: AbortSignal,
  work: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  return scopes.run(new ToolScope(services, call), async () => {
    const own = new AbortController()
    const abort = AsyncResource.bind(() => own.abort(signal.reason))
    if (signal.aborted) abort()
    signal.addEventListener('abort', abort)
    try {
      return await work(own.signal)
    } finally {
      signal.removeEventListener('abort', abort)
    }
  })
}
