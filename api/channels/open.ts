import { SetupError } from '../../config/error.js'
import { ANNOUNCEMENT, deliveryTask, SERIES_PER_CHANNEL, setChannels } from '../../store/channels.js'
import { isLoopback } from '../access/local.js'
import type { ApiContext, App } from '../context.js'
import { readRawBodies } from '../http/bodies.js'
import type { Tasks } from '../work/task.js'
import { announce } from './announce.js'
import { deliver } from './deliver.js'
import { type LoadedChannel, loadChannels } from './load.js'

interface Channels {
  /** The work queue's tasks, by name. */
  tasks: Tasks
  /** Called once the schema is up to date, before the API listens. */
  start(): Promise<void>
  stop(): Promise<void>
}

/** The API's own address serves only for trying things out on one machine. */
function requireUrl({ settings }: ApiContext, { context, channel }: LoadedChannel): void {
  if (settings.url !== undefined || (isLoopback(settings.host) && !channel.needsPublicUrl)) return
  throw new SetupError(
    `channels.${context.name} sends links to Belay. Set BELAY_URL to where its readers reach the API.`,
  )
}

export function openChannels(context: ApiContext): Channels {
  const names = Object.keys(context.config.channels)
  const stopping = new AbortController()
  let loaded: LoadedChannel[] = []
  let listening: Promise<unknown> | undefined

  const tasks: Tasks = {
    [ANNOUNCEMENT]: {
      concurrency: 2,
      run: ({ runId, seq }: { runId: string; seq: number }) => announce(context, loaded, runId, seq),
    },
  }
  for (const [index, name] of names.entries()) {
    tasks[deliveryTask(name)] = {
      concurrency: SERIES_PER_CHANNEL,
      run: ({ noticeId }: { noticeId: string }) => deliver(loaded[index] as LoadedChannel, noticeId),
    }
  }
  return {
    tasks,
    async start() {
      loaded = await loadChannels(context)
      for (const each of loaded) requireUrl(context, each)
      await setChannels(context.database, names)
      listening = Promise.all(loaded.map(({ channel }) => channel.listen?.(stopping.signal)))
    },
    async stop() {
      stopping.abort()
      await listening
    },
  }
}

export async function channelRoutes(app: App, api: ApiContext): Promise<void> {
  readRawBodies(app)
  for (const { channel, context } of await loadChannels(api)) {
    const prefix = `/channels/${context.name}`
    await app.register(async (scope) => channel.routes?.(scope.withTypeProvider()), { prefix })
  }
}
