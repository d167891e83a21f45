import { once } from 'node:events'
import { SetupError } from '../../config/error.js'
import { loadConfig } from '../../config/load.js'
import { readSettings, type Settings } from '../../config/settings.js'
import type { Config } from '../../core/contract/config.js'
import { withDemoModel } from '../demo/example.js'
import { aborted, shutdownSignal } from '../shutdown.js'
import type { PartName, PartOrder } from '../stack/part-protocol.js'

type Start = (settings: Settings, config: Config) => Promise<{ stop(): Promise<void>; done?: Promise<void> }>

/** The worker or the API as a child of `belay dev`. It loads its code while the servers are still starting. */
export async function devPart(part: PartName): Promise<void> {
  if (!process.connected) throw new SetupError('Only belay dev can start this command.')
  // The channel closes however the parent dies. A plain exit could wait for a worker's native threads.
  process.once('disconnect', () => process.kill(process.pid, 'SIGKILL'))
  const [[message], start] = await Promise.all([once(process, 'message'), load(part)])
  const order: PartOrder = message

  const settings = readSettings(order.env)
  const config = await loadConfig(settings)
  const running = await start(settings, order.demoModelUrl ? withDemoModel(config, order.demoModelUrl) : config)
  const signal = shutdownSignal()
  process.send?.('ready')
  await Promise.race([aborted(signal), ...(running.done ? [running.done] : [])])
  await running.stop()
}

async function load(part: PartName): Promise<Start> {
  return part === 'api'
    ? (await import('../../api/main.js')).startApi
    : (await import('../../worker/main.js')).startWorker
}
