import { setTimeout as delay } from 'node:timers/promises'
import { Client } from '@temporalio/client'
import { NativeConnection, Worker } from '@temporalio/worker'
import { createActivities, HEARTBEATS_PER_TIMEOUT } from '../activities/index.js'
import type { EffectInFlight } from '../activities/leases.js'
import type { Wake } from '../activities/lines/inviter.js'
import type { Services } from '../activities/services.js'
import { SetupError } from '../config/error.js'
import type { Settings } from '../config/settings.js'
import type { Config } from '../core/contract/config.js'
import type { Tool } from '../harness/tools/toolbox.js'
import { ReferenceCodec } from '../store/codec.js'
import { WAKE_SIGNAL } from '../workflows/messages.js'
import { workflowBundle } from './bundle.js'
import { type Publication, publish } from './catalogue.js'
import { guardProcess } from './process-guard.js'
import { installRuntime } from './runtime.js'
import { openServices } from './services.js'
import { OWN_QUEUE_TUNING, WORKER_TUNING } from './tuning.js'

const UPKEEP_EVERY_MS = 30_000
const SIGNAL_DEADLINE_MS = 4000
/** Reads and model calls get this long to finish, and another worker then takes them up. Effects have their timeout. */
const SHUTDOWN_GRACE_MS = 10_000

export type RunningWorker = { stop(): Promise<void>; done: Promise<void>; effectsInFlight(): EffectInFlight[] }

/** What the test kit adds to its worker. No config, variable or command can give one. */
export type WorkerExtension = {
  bundle(): Promise<{ code: string }>
  activities: object
  adaptTool(tool: Tool, services: Services): Tool
}

/** One for the queue of all workers, and one for the calls that others refer to a worker like this one. */
async function createWorkers(
  { temporal, cache }: Settings,
  services: Services,
  connection: NativeConnection,
  ownQueue: string,
  extension?: WorkerExtension,
): Promise<Worker[]> {
  const common = {
    connection,
    namespace: temporal.namespace,
    activities: { ...createActivities(services), ...extension?.activities },
    dataConverter: { payloadCodecs: [new ReferenceCodec(services.database)] },
    maxHeartbeatThrottleInterval: services.config.worker.heartbeatTimeoutMs / HEARTBEATS_PER_TIMEOUT,
    shutdownGraceTime: SHUTDOWN_GRACE_MS,
  }
  return [
    await Worker.create({
      ...common,
      ...WORKER_TUNING,
      taskQueue: temporal.taskQueue,
      workflowBundle: await (extension?.bundle() ?? workflowBundle(cache)),
      // A workflow that this code cannot replay ends, and the sweep starts another that reads the run's log.
      workflowFailureErrorTypes: { '*': ['NondeterminismError'] },
    }),
    await Worker.create({ ...common, ...OWN_QUEUE_TUNING, taskQueue: ownQueue }),
  ]
}

function wakeThrough(client: Client): Wake {
  return (runId, topic) =>
    client.withDeadline(Date.now() + SIGNAL_DEADLINE_MS, () =>
      client.workflow.getHandle(runId).signal(WAKE_SIGNAL, { topic }),
    )
}

/** Clears idle workspaces away, and asks the MCP servers what they offer now. */
function keepUp({ harness, log }: Services, { refresh }: Publication): NodeJS.Timeout {
  // A server that is slow to answer must neither hold up the sweep nor be asked twice at once.
  let refreshing: Promise<void> | undefined
  const round = async (): Promise<void> => {
    refreshing ??= refresh().finally(() => {
      refreshing = undefined
    })
    await Promise.all([harness.workspaces.sweep(), refreshing])
  }
  const safely = (): void => void round().catch((err: unknown) => log.warn({ err }, 'Upkeep failed'))
  void harness.sandbox?.problem().then((problem) => problem && log.warn(problem))
  return setInterval(safely, UPKEEP_EVERY_MS).unref()
}

/** If one of the workers fails, the other is stopped. */
function runTogether(workers: Worker[], { leases, roster, log }: Services, close: () => Promise<void>): RunningWorker {
  let cutOff: NodeJS.Timeout | undefined
  const shutDown = (): void => {
    if (leases.stopping) return
    leases.stopping = true
    for (const worker of workers) if (worker.getState() === 'RUNNING') worker.shutdown()
    void roster.leave()
    cutOff = setTimeout(() => leases.abortAllButEffects(), SHUTDOWN_GRACE_MS)
    const effects = leases.effectsInFlight()
    if (effects.length > 0) log.info({ effects }, 'The worker stops once these effects have finished')
  }
  const runs = workers.map((worker) => worker.run().finally(shutDown))
  const done = Promise.allSettled(runs).then(async () => {
    clearTimeout(cutOff)
    await close()
    await Promise.all(runs)
  })
  const stop = (): Promise<void> => {
    shutDown()
    return done
  }
  return { stop, done, effectsInFlight: () => leases.effectsInFlight() }
}

async function start(
  settings: Settings,
  config: Config,
  extension?: WorkerExtension,
): Promise<RunningWorker & Pick<Services, 'log'>> {
  const services = await openServices(settings, config)
  if (extension) services.harness.toolbox.adapt = (tool) => extension.adaptTool(tool, services)
  let connection: NativeConnection | undefined
  let upkeep: NodeJS.Timeout | undefined
  const close = async (): Promise<void> => {
    clearInterval(upkeep)
    await services.inviter.stop()
    await Promise.all([connection?.close(), services.close()])
  }

  try {
    installRuntime(services.log)
    const { address } = settings.temporal.connection
    connection = await NativeConnection.connect(settings.temporal.connection).catch((cause: unknown) => {
      throw SetupError.because(`Temporal cannot be reached at ${address}`, cause)
    })
    services.inviter.start(wakeThrough(new Client({ connection, namespace: settings.temporal.namespace })))
    const publication = await publish(services, settings.temporal.taskQueue)
    upkeep = keepUp(services, publication)
    const workers = await createWorkers(settings, services, connection, publication.ownQueue, extension)
    return { ...runTogether(workers, services, close), log: services.log }
  } catch (error) {
    await close()
    throw error
  }
}

/** For a process that does other things as well, and sees to its own uncaught errors. */
export const startWorker: (settings: Settings, config: Config, extension?: WorkerExtension) => Promise<RunningWorker> =
  start

/** For a process that is nothing but this worker. After an exception that is no tool's, it stops and `done` rejects. */
export async function startWorkerProcess(settings: Settings, config: Config): Promise<RunningWorker> {
  const { log, ...worker } = await start(settings, config)
  const stopAndThrow = async ({ error }: { error: unknown }): Promise<void> => {
    // What broke may be the very thing that the stop waits for.
    const limitMs = Math.max(0, ...worker.effectsInFlight().map(({ leftMs }) => leftMs)) + 2 * SHUTDOWN_GRACE_MS
    await Promise.race([worker.stop(), delay(limitMs)])
    throw error
  }
  const done = Promise.race([worker.done, guardProcess(log)]).then((broken) =>
    broken ? stopAndThrow(broken) : undefined,
  )
  return { ...worker, done }
}
