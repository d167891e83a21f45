import { randomUUID } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Client, Connection } from '@temporalio/client'
import pg from 'pg'
import { afterAll, beforeAll, beforeEach, inject } from 'vitest'
import { startApi } from '../../api/main.js'
import { resolveConfig } from '../../config/load.js'
import { readSettings } from '../../config/settings.js'
import { startWorker } from '../../worker/main.js'
import { apiClient, eventually } from './api-client.js'
import { startScriptedModel } from './scripted-model.js'

export async function query(url, text, values) {
  const client = new pg.Client(url)
  await client.connect()
  try {
    return (await client.query(text, values)).rows
  } finally {
    await client.end()
  }
}

async function addNamespace({ workflowService }, namespace) {
  await workflowService.registerNamespace({ namespace, workflowExecutionRetentionPeriod: { seconds: 86_400 } })
  await eventually(() => workflowService.listWorkflowExecutions({ namespace }).catch(() => undefined))
}

/** A database, a task queue and a home of its own on the test servers, as environment variables. */
export async function newInstallation(serverUrl = inject('databaseUrl'), { ownNamespace = false } = {}) {
  const name = `belay_${randomUUID().replaceAll('-', '')}`
  await query(inject('postgresUrl'), `create database ${name}`)
  const on = (server) => Object.assign(new URL(server), { pathname: name }).href
  const home = mkdtempSync(join(tmpdir(), 'belay-home-'))
  const env = {
    ...process.env,
    DATABASE_URL: on(serverUrl),
    TEMPORAL_ADDRESS: inject('temporalAddress'),
    TEMPORAL_UI_URL: inject('temporalUiUrl'),
    TEMPORAL_NAMESPACE: ownNamespace ? name : 'default',
    TEMPORAL_TASK_QUEUE: name,
    BELAY_HOME: home,
    BELAY_PORT: '0',
    BELAY_LOG_LEVEL: process.env.BELAY_LOG_LEVEL ?? 'error',
  }
  const connection = Connection.lazy({ address: env.TEMPORAL_ADDRESS })
  if (ownNamespace) await addNamespace(connection, name)
  return {
    env,
    home,
    temporal: new Client({ connection, namespace: env.TEMPORAL_NAMESPACE }),
    // Never through a pooler, in whose sessions a dump would leave its settings.
    sql: (text, values) => query(on(inject('postgresUrl')), text, values),
    async remove() {
      await connection.close()
      // Postgres would go on vacuuming it for as long as the tests run.
      await query(inject('postgresUrl'), `drop database if exists ${name} with (force)`)
      rmSync(home, { recursive: true, force: true })
    },
  }
}

/**
 * Runs a worker and an API in this process for the tests of one file, on real Temporal and real Postgres.
 * The model `default` is a scripted HTTP server: set `belay.script` to what it should answer.
 * `belay.model.requests` holds what it has been sent during the current test.
 * `config` is a config file's object, or a function from the scripted model's URL to one. `restore` is SQL to start from.
 * `serverUrl` gives another way to reach the tests' Postgres.
 */
export function useBelay(config = {}, { restore, serverUrl } = {}) {
  const belay = { script: () => 'ok' }
  beforeAll(async () => {
    // Several files restore the same runs, whose workflows would meet under one id.
    const installation = await newInstallation(serverUrl?.(), { ownNamespace: restore !== undefined })
    if (restore) await installation.sql(restore)
    const model = await startScriptedModel((...args) => belay.script(...args))
    const settings = readSettings(installation.env, installation.home)
    const written = typeof config === 'function' ? await config(model.url) : config
    const models = {
      default: { baseUrl: model.url, model: 'scripted', price: { input: 1, output: 2 } },
      ...written.models,
    }
    const resolved = resolveConfig({ ...written, models }, settings)
    let worker = await startWorker(settings, resolved)
    let api = await startApi(settings, resolved)
    const port = Number(new URL(api.url).port)

    Object.assign(belay, installation, apiClient(api.url, written.keys?.[0]?.key), {
      model,
      settings,
      config: resolved,
      /** `change` edits the config that the new worker gets. `meanwhile` runs while there is no worker. */
      async restartWorker({ change = {}, meanwhile } = {}) {
        await worker.stop()
        await meanwhile?.()
        worker = await startWorker(settings, { ...resolved, ...change })
      },
      async restartApi({ change = {}, meanwhile } = {}) {
        await api.stop()
        await meanwhile?.()
        api = await startApi({ ...settings, port }, { ...resolved, ...change })
      },
      async stop() {
        await Promise.all([api.stop(), worker.stop()])
        await Promise.all([model.close(), installation.remove()])
      },
    })
  })
  beforeEach(() => {
    belay.model.requests.length = 0
  })
  afterAll(() => belay.stop?.())
  return belay
}

/** A tool that takes any arguments and keeps them in `calls`. Set `behave` to change what it does. */
export function spyTool(name, risk, more = {}) {
  const spy = {
    calls: [],
    behave: (args) => args,
    reset() {
      spy.calls = []
      spy.behave = (args) => args
    },
    definition: {
      name,
      description: `The ${name} tool.`,
      input: { type: 'object' },
      risk,
      run(args, context) {
        spy.calls.push(args)
        return spy.behave(args, context)
      },
      ...more,
    },
  }
  return spy
}
