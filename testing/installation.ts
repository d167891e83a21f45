// A worker and an API in this process, with a database, a Temporal namespace and a home that no other test has.

import { randomUUID } from 'node:crypto'
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Connection } from '@temporalio/client'
import { type RunningApi, startApi } from '../api/main.js'
import { installBubblewrap } from '../cli/stack/bubblewrap-program.js'
import { startTogether } from '../cli/stack/together.js'
import { SetupError } from '../config/error.js'
import type { Settings } from '../config/settings.js'
import type { TestServers, TestSettings } from '../config/test-settings.js'
import type { Config } from '../core/contract/config.js'
import { startWorker, type WorkerExtension } from '../worker/main.js'
import { testBundle } from './bundle.js'
import { readClock } from './clock/database-clock.js'
import { SKIPPED_ACTIVITY } from './clock/workflow-clock.js'
import { createDatabase, dropDatabase, prepareTemplate, urlOf } from './database.js'
import { findServers } from './servers/find.js'

/** Its type asks for a Long, and the client takes a number as well. */
const RETENTION = { seconds: 86_400 as never }

/** Does the slow work that all tests share, unless it has been done. */
export async function prepareServers(test: TestSettings): Promise<TestServers> {
  const servers = await findServers(test)
  await prepareTemplate(servers.databaseUrl).catch((cause: unknown) => {
    throw SetupError.because("The tests' Postgres cannot be used", cause)
  })
  return servers
}

async function addNamespace(address: string, namespace: string): Promise<void> {
  const connection = Connection.lazy({ address })
  try {
    await connection.workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: RETENTION })
  } catch (cause) {
    throw SetupError.because(`The tests' Temporal at ${address} cannot be used`, cause)
  } finally {
    await connection.close()
  }
}

export async function install(
  test: TestSettings,
  config: Config,
  adaptTool: WorkerExtension['adaptTool'],
): Promise<RunningApi> {
  const { databaseUrl, temporalAddress: address } = await prepareServers(test)
  const name = `belay_test_${randomUUID().replaceAll('-', '')}`
  const settings: Settings = {
    ...test.settings,
    home: await mkdtemp(join(tmpdir(), 'belay-test-')),
    databaseUrl: urlOf(databaseUrl, name),
    temporal: { configured: true, connection: { address }, namespace: name, taskQueue: 'belay' },
  }
  const remove = async (): Promise<void> => {
    await Promise.all([dropDatabase(databaseUrl, name), rm(settings.home, { recursive: true, force: true })])
  }
  try {
    if (config.sandbox)
      await installBubblewrap({ ...settings, signal: new AbortController().signal, report: console.error })
    await createDatabase(databaseUrl, name)
    await addNamespace(address, name)
    // The caller saves the graphs, as the API would only log what is wrong with them.
    const startingApi = startApi(settings, { ...config, graphs: [] })
    const readSkipped = async (): Promise<number> => (await readClock((await startingApi).context.database)).skippedMs
    const extension = {
      bundle: () => testBundle(settings.cache),
      activities: { [SKIPPED_ACTIVITY]: readSkipped },
      adaptTool,
    }
    const [api, worker] = await startTogether([startingApi, startWorker(settings, config, extension)])
    return { ...api, stop: () => worker.stop().finally(api.stop).finally(remove) }
  } catch (error) {
    await remove()
    throw error
  }
}
