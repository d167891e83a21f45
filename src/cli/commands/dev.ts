import { relative } from 'node:path'
import { SetupError } from '../../config/error.js'
import { readSettings, type Settings } from '../../config/settings.js'
import { chooseProject } from '../demo/example.js'
import { startScriptedModel } from '../demo/scripted-model.js'
import { seedDemo } from '../demo/seed.js'
import { aborted, shutdownSignal } from '../shutdown.js'
import { chooseApiAddress } from '../stack/api-address.js'
import type { StackContext } from '../stack/context.js'
import { claimHome } from '../stack/home.js'
import { Part } from '../stack/part.js'
import { startServers } from '../stack/servers.js'

type Cleanup = () => unknown

export async function dev(): Promise<void> {
  const signal = shutdownSignal()
  const cleanups: Cleanup[] = []
  try {
    await serve(readSettings(), signal, (cleanup) => cleanups.unshift(cleanup))
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    if (signal.aborted) console.log('\nStopping…')
    for (const cleanup of cleanups) await Promise.resolve().then(cleanup).catch(console.error)
  }
  console.log('Belay has stopped.')
}

/** Starts everything and waits for `signal`. What is passed to `defer` runs afterwards, last first. */
async function serve(given: Settings, signal: AbortSignal, defer: (cleanup: Cleanup) => void): Promise<void> {
  const report = (line: string): void => console.log(line)
  defer(claimHome(given.home).release)
  const address = await chooseApiAddress(given)
  const { settings, model, demo } = await chooseProject(given, report)
  const context: StackContext = { ...settings, signal, report }

  const worker = new Part('worker', context)
  const api = new Part('api', context)
  const stopParts = (): Promise<unknown> => Promise.all([api.stop(), worker.stop()])
  defer(stopParts)
  const servers = await startServers(settings, address.url, context)
  defer(servers.stop)
  const scripted = demo ? await startScriptedModel() : undefined
  if (scripted) defer(scripted.stop)
  // Again, so that they stop while the servers are still there to take their last writes.
  defer(stopParts)

  const logLevel = settings.env.BELAY_LOG_LEVEL?.trim() || 'warn'
  const env = { ...servers.env, BELAY_HOME: settings.home, BELAY_PORT: String(address.port), BELAY_LOG_LEVEL: logLevel }
  const order = { env, demoModelUrl: scripted?.url }
  report('Starting the worker and the API…')
  // The API checks the config's graphs against the tools that the worker has published.
  await worker.start(order)
  await api.start(order)

  const next = demo ? await seedDemo(address.url, signal).catch(describeDemoFailure) : []
  signal.throwIfAborted()
  report([...summary(readSettings(env), address.url, model), ...next, '', 'Press Ctrl-C to stop.'].join('\n'))

  const crash = await Promise.race([aborted(signal), servers.crashed])
  if (crash) throw crash
}

function describeDemoFailure(error: unknown): string[] {
  return ['', 'The example run could not be started:', error instanceof SetupError ? error.message : String(error)]
}

function summary(settings: Settings, apiUrl: string, model: string): string[] {
  const short = (path: string): string => (path.startsWith(`${settings.cwd}/`) ? relative(settings.cwd, path) : path)
  const rows = {
    API: apiUrl,
    'Temporal UI': settings.temporal.uiUrl,
    Temporal: settings.temporal.connection.address,
    // Without its user and password.
    Postgres: settings.databaseUrl?.replace(/^.*@|^.*?\/\//, '').replace(/\?.*/, ''),
    Data: short(settings.home),
    Config: settings.configPath && short(settings.configPath),
    Model: model,
  }
  const lines = Object.entries(rows).flatMap(([label, value]) => (value ? [`  ${label.padEnd(13)}${value}`] : []))
  return ['', 'Belay is ready.', '', ...lines]
}
