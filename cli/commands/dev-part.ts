import { once } from 'node:events'
import { SetupError } from '../../config/error.js'
import { loadConfig } from '../../config/load.js'
import { readSettings, type Settings } from '../../config/settings.js'
import type { Config } from '../../core/contract/config.js'
import { isLocalOnly } from '../../core/people/principal.js'
import type { RunningWorker } from '../../worker/main.js'
import { withDemoModel } from '../demo/example.js'
import type { PartName, PartReport, PartSetup } from '../dev/part-protocol.js'
import { EXIT, type ExitCode } from '../exit.js'
import type { Invocation } from '../invocation.js'
import { withoutStrayKey } from '../project/stray-key.js'
import { aborted, shutdownSignal } from '../shutdown.js'

/** Most stops are over by then, and need no explaining. */
const EXPLAIN_STOP_AFTER_MS = 1000

type Running = Pick<RunningWorker, 'stop'> & Partial<RunningWorker>
type Start = (settings: Settings, config: Config) => Promise<Running>

function sendReport(report: PartReport): Promise<unknown> {
  return new Promise((sent) => process.send?.(report, undefined, undefined, sent))
}

async function load(part: PartName): Promise<Start> {
  return part === 'api'
    ? (await import('../../api/main.js')).startApi
    : (await import('../../worker/main.js')).startWorkerProcess
}

/** `belay dev` saves the graphs itself, so that it can do so again when they change. */
function underDev(part: PartName, config: Config, { key, demoModelUrl }: PartSetup): Config {
  const base = demoModelUrl ? withDemoModel(config, demoModelUrl) : config
  if (part === 'worker') return base
  const keys = isLocalOnly(config) ? [] : [...config.keys, { name: 'belay dev', key, roles: ['admin'] }]
  return { ...base, keys, graphs: [] }
}

async function start(given: Settings, part: PartName): Promise<Running> {
  // In this order, as the hooks that load TypeScript slow every later import down.
  const startPart = await load(part)
  const config = await loadConfig(withoutStrayKey(given))
  const message = once(process, 'message')
  const needsBubblewrap = config.sandbox !== undefined && config.sandbox.isolation !== 'none'
  const graphs = config.graphs.map((each) =>
    typeof each === 'string' ? each : { name: each.name, definition: each.definition },
  )
  await sendReport({ type: 'loaded', facts: { graphs, model: config.models.default?.model, needsBubblewrap } })
  const setup: PartSetup = (await message)[0]
  return startPart(readSettings(setup.env), underDev(part, config, setup))
}

/** The worker or the API as a child of `belay dev`. It loads its code while the servers are still starting. */
export async function devPart({ settings }: Invocation, part: PartName): Promise<ExitCode> {
  if (!process.connected) throw new SetupError('Only belay dev can start this command.')
  // The channel closes however the parent dies. A plain exit could wait for a worker's native threads.
  process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'))
  let running: Running
  try {
    running = await start(settings, part)
  } catch (error) {
    if (!(error instanceof SetupError)) throw error
    await sendReport({ type: 'failed', message: error.message })
    return EXIT.failed
  }
  const signal = shutdownSignal()
  await sendReport({ type: 'ready' })
  await Promise.race([aborted(signal), ...(running.done ? [running.done] : [])])
  const explain = setTimeout(() => {
    const effects = running.effectsInFlight?.() ?? []
    if (effects.length > 0) void sendReport({ type: 'finishing', effects })
  }, EXPLAIN_STOP_AFTER_MS)
  await running.stop().finally(() => clearTimeout(explain))
  return EXIT.ok
}
