import { type LogLevel, type LogMetadata, Runtime } from '@temporalio/worker'
import type { Logger } from 'pino'

let current: Logger | undefined

/** Temporal's runtime exists once a process. Its own chatter is one level quieter than Belay's. */
export function installRuntime(log: Logger): void {
  const installed = current !== undefined
  current = log
  if (installed) return
  const levels = { TRACE: 'trace', DEBUG: 'trace', INFO: 'debug', WARN: 'warn', ERROR: 'error' } as const
  const write = (level: LogLevel, message: string, { error, taskToken, ...meta }: LogMetadata = {}): void => {
    // A run that fails is reported by its own record, and is no fault of the worker.
    const ordinary = message === 'Workflow failed' && /^(Application|Cancelled)Failure/.test(error?.stack ?? '')
    // A worker's own queue is for activities only.
    const expected = message.startsWith('No workflows registered')
    current?.[ordinary || expected ? 'debug' : levels[level]]({ ...meta, runId: meta.workflowId, err: error }, message)
  }
  const at =
    (level: LogLevel) =>
    (message: string, meta?: LogMetadata): void =>
      write(level, message, meta)
  Runtime.install({
    // The command line decides what a signal means.
    shutdownSignals: [],
    logger: {
      log: write,
      trace: at('TRACE'),
      debug: at('DEBUG'),
      info: at('INFO'),
      warn: at('WARN'),
      error: at('ERROR'),
    },
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  })
}
