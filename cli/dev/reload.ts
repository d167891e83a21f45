import { existsSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import type { GraphSource } from '../../core/contract/built-graph.js'
import { messageOf } from '../../core/errors/thrown.js'
import { findGraphs } from '../project/graph-files.js'
import type { StackContext } from '../stack/context.js'
import type { GraphSaver } from './graph-saver.js'
import type { Part } from './part.js'
import type { ConfigFacts, PartSetup } from './part-protocol.js'
import { Changes } from './watch.js'

const POLL_MS = 250

export interface Reloadable {
  worker: Part
  api: Part
  setup: PartSetup
  facts: ConfigFacts
  saver: GraphSaver
  /** Watches the config's sources. It began before they were first loaded, so that no edit is missed. */
  configChanges: Changes
}

function graphsOf({ graphs }: ConfigFacts): GraphSource[] {
  return graphs.flatMap((source) => {
    try {
      return findGraphs([source], '/')
    } catch (error) {
      // Git takes a folder away for a moment when it changes branches.
      if (typeof source === 'string' && !existsSync(source)) return []
      throw error
    }
  })
}

/** The running worker and API are ended only once a new worker has started on the new config. */
async function reloadConfig({ worker, api, setup }: Reloadable): Promise<ConfigFacts> {
  const [newWorker, newApi] = [worker.spawn(), api.spawn()]
  const [facts] = await newApi
    .loaded()
    .then((loaded) => Promise.all([loaded, newWorker.start(setup)]))
    .catch(async (error: unknown) => {
      await Promise.all([newWorker.stop(), newApi.stop()])
      throw new Error(`${messageOf(error)}\nBelay goes on with the config as it was.`)
    })
  // Both APIs need the same port, so the old one has to go first.
  await Promise.all([worker.promote(newWorker, setup), api.promote(newApi, setup).then(() => newApi.start(setup))])
  return facts
}

/** Saves the graphs now. The function that it gives keeps them, and the config, up to date until `signal` aborts. */
export async function loadProject(project: Reloadable, { signal, report }: StackContext): Promise<() => Promise<void>> {
  let { facts } = project
  const graphChanges = new Changes(() => graphsOf(facts).filter((source) => typeof source === 'string'))
  const saveGraphs = async (): Promise<void> => {
    for (const line of await project.saver.save(graphsOf(facts))) report(line)
  }
  const round = async (): Promise<void> => {
    if (project.configChanges.poll()) {
      report('The config has changed. Reloading…')
      facts = await reloadConfig(project)
      await saveGraphs()
      report('Reloaded the config.')
    } else if (graphChanges.poll()) await saveGraphs()
  }

  await saveGraphs()
  return async () => {
    while (!signal.aborted) {
      await round().catch((error: unknown) => signal.aborted || report(messageOf(error)))
      await sleep(POLL_MS, undefined, { ref: false })
    }
  }
}
