import { randomUUID } from 'node:crypto'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { readSettings } from '../../config/settings.js'
import { messageOf } from '../../core/errors/thrown.js'
import { chooseProject } from '../demo/example.js'
import { Part } from '../dev/part.js'
import type { Reloadable } from '../dev/reload.js'
import { summary } from '../dev/summary.js'
import { Changes, sourcesOf } from '../dev/watch.js'
import type { Invocation } from '../invocation.js'
import { aborted, shutdownSignal } from '../shutdown.js'
import { installBubblewrap } from '../stack/bubblewrap-program.js'
import type { StackContext } from '../stack/context.js'
import { announceDevUrl, chooseApiAddress } from '../stack/dev-address.js'
import { claimHome } from '../stack/home.js'
import { startServers } from '../stack/servers.js'

type Cleanup = () => unknown
type Flags = { reload: boolean }
type Session = Pick<StackContext, 'signal' | 'report'> & { defer(cleanup: Cleanup): void }

export async function dev(invocation: Invocation, flags: Flags): Promise<void> {
  const { terminal } = invocation
  const signal = shutdownSignal()
  const report = (message: string): void => terminal.result({ status: 'note', message }, message)
  const cleanups: Cleanup[] = []
  try {
    await serve(invocation, flags, { signal, report, defer: (cleanup) => cleanups.unshift(cleanup) })
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    if (signal.aborted) terminal.result({ status: 'stopping' }, '\nStopping…')
    for (const cleanup of cleanups) await Promise.resolve().then(cleanup).catch(console.error)
  }
  terminal.result({ status: 'stopped' }, 'Belay has stopped.')
}

async function unlessAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  await Promise.race([work, aborted(signal)])
  signal.throwIfAborted()
  return work
}

async function startDemo(url: string, signal: AbortSignal): Promise<string[]> {
  const { seedDemo } = await import('../demo/seed.js')
  return seedDemo(url, signal).catch((error: unknown) => [
    '',
    'The example run could not be started:',
    messageOf(error),
  ])
}

/** The install runs beside the rest of the start, and is given up if Belay stops first. */
function startInstallingBubblewrap(context: StackContext, defer: Session['defer']): Promise<void> {
  const giveUp = new AbortController()
  const installing = installBubblewrap({ ...context, signal: giveUp.signal })
  defer(() => {
    giveUp.abort()
    return installing
  })
  return installing
}

/** Saves the project's graphs, and gives the function that reloads it when its files change. */
async function openProject(
  project: Omit<Reloadable, 'saver'>,
  url: string,
  context: StackContext & { cwd: string },
): Promise<() => Promise<void>> {
  const { BelayClient } = await import('../../sdk/client.js')
  const { GraphSaver } = await import('../dev/graph-saver.js')
  const { loadProject } = await import('../dev/reload.js')
  const saver = new GraphSaver(new BelayClient({ url, key: project.setup.key }), context.cwd)
  return loadProject({ ...project, saver }, context)
}

/** Starts everything and waits for `signal`. What is passed to `defer` runs afterwards, last first. */
async function serve({ settings: given, terminal }: Invocation, flags: Flags, session: Session): Promise<void> {
  const { signal, report, defer } = session
  const isFirstStart = !existsSync(join(given.home, 'logs'))
  defer(claimHome(given.home).release)
  const address = await chooseApiAddress(given)
  const { settings, configFile, demo } = chooseProject(given)
  const context = { ...settings, signal, report }

  const configChanges = new Changes(() => sourcesOf(configFile))
  const [worker, api] = [new Part('worker', context), new Part('api', context)]
  const stopParts = (): Promise<unknown> => Promise.all([api.stop(), worker.stop()])
  defer(stopParts)
  const [firstWorker, firstApi] = [worker.spawn(), api.spawn()]
  // A first start may have programs to download, which a bad config should not have to wait for.
  if (isFirstStart) await unlessAborted(signal, firstApi.loaded())
  const installingBubblewrap = startInstallingBubblewrap(context, defer)
  const servers = await startServers(settings, address.url, context)
  defer(servers.stop)
  const scripted = demo ? await (await import('../demo/scripted-model.js')).startScriptedModel() : undefined
  if (scripted) defer(scripted.stop)
  // Deferred a second time, so that they stop while the servers are still there to take their last writes.
  defer(stopParts)

  const facts = await unlessAborted(signal, firstApi.loaded())
  // A project that runs no commands is not kept waiting by a slow download.
  if (facts.needsBubblewrap) await unlessAborted(signal, installingBubblewrap)

  const logLevel = settings.env.BELAY_LOG_LEVEL?.trim() || 'warn'
  const env = { ...servers.env, BELAY_HOME: settings.home, BELAY_PORT: String(address.port), BELAY_LOG_LEVEL: logLevel }
  const setup = { env, key: randomUUID(), demoModelUrl: scripted?.url }
  report('Starting the worker and the API…')
  await unlessAborted(signal, Promise.all([firstWorker.start(setup), firstApi.start(setup)]))
  await Promise.all([worker.promote(firstWorker, setup), api.promote(firstApi, setup)])

  // The example's file asks for the model `default`, so the demo uploads it changed instead.
  const next = demo ? await startDemo(address.url, signal) : []
  const watchFiles = demo
    ? undefined
    : await openProject({ worker, api, setup, facts, configChanges }, address.url, context)
  signal.throwIfAborted()
  defer(announceDevUrl(settings.home, address.url))
  const running = readSettings(env)
  terminal.result(
    { status: 'ready', url: address.url, temporalUiUrl: running.temporal.uiUrl ?? null, home: settings.home },
    [...summary(running, address.url, facts.model, demo), ...next, '', 'Press Ctrl-C to stop.'].join('\n'),
  )

  if (flags.reload) void watchFiles?.()
  const crash = await Promise.race([aborted(signal), servers.crashed])
  if (crash) throw crash
}
