// Commands that run one part of a deployment, on a Postgres and a Temporal that are there already.

import { SetupError } from '../../config/error.js'
import { loadConfig } from '../../config/load.js'
import type { Settings } from '../../config/settings.js'
import type { Invocation } from '../invocation.js'
import { aborted, shutdownSignal } from '../shutdown.js'

function requireDatabase(settings: Settings, command: string): void {
  if (settings.databaseUrl !== undefined) return
  throw new SetupError(
    `belay ${command} needs DATABASE_URL, such as postgres://user:password@localhost:5432/belay. ` +
      'To run everything on this machine instead, use belay dev (npm start).',
  )
}

export async function api({ settings, terminal }: Invocation): Promise<void> {
  requireDatabase(settings, 'api')
  const { startApi } = await import('../../api/main.js')
  const server = await startApi(settings, await loadConfig(settings))
  const signal = shutdownSignal()
  terminal.result({ status: 'ready', url: server.url }, `Belay API listening on ${server.url}`)
  await aborted(signal)
  await server.stop()
}

export async function worker({ settings, terminal }: Invocation): Promise<void> {
  requireDatabase(settings, 'worker')
  const { startWorkerProcess } = await import('../../worker/main.js')
  const running = await startWorkerProcess(settings, await loadConfig(settings))
  const signal = shutdownSignal()
  terminal.result({ status: 'ready' }, 'Belay worker ready')
  await Promise.race([aborted(signal), running.done])
  await running.stop()
}
