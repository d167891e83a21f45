// The servers of `npm start`, and the systems under test. Each system is a process of its own, started on first use.

import { fork } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Client, Connection } from '@temporalio/client'
import pg from 'pg'
import { startPostgres } from '../cli/stack/postgres.js'
import { startTemporal } from '../cli/stack/temporal.js'
import { readSettings } from '../config/settings.js'
import { apiClient } from '../test/support/api-client.js'
import { spawnBelay } from '../test/support/processes.js'
import { startScriptedModel } from '../test/support/scripted-model.js'

const here = (path) => fileURLToPath(new URL(path, import.meta.url))

/** None of the user's own servers, keys or config. */
export const INHERITED = { PATH: process.env.PATH, HOME: process.env.HOME, XDG_CACHE_HOME: process.env.XDG_CACHE_HOME }

/** The peers report to nobody, and look nothing up. */
const OFFLINE = { MASTRA_TELEMETRY_DISABLED: '1', MASTRA_OFFLINE: '1', LANGSMITH_TRACING: 'false' }
/** Mastra needs Node 22. */
const NODE_OF = { mastra: here('node_modules/node/bin/node') }

function lazily(make) {
  let made
  return () => {
    made ??= make()
    return made
  }
}

async function startPeer(name, env, defer) {
  const child = fork(here(`peers/${name}.ts`), {
    env: { ...env, ...OFFLINE },
    execPath: NODE_OF[name],
    execArgv: ['--import', 'tsx'],
  })
  const exited = once(child, 'exit')
  defer(() => child.kill('SIGKILL') && exited)
  const reply = () =>
    Promise.race([
      once(child, 'message').then(([message]) => message),
      exited.then(([code]) => Promise.reject(new Error(`The ${name} peer exited with ${code}`))),
    ])
  await reply()
  return { pid: child.pid, ask: (work, options = {}) => child.send({ work, options }) && reply() }
}

async function openStack({ profile }, defer) {
  const home = mkdtempSync(join(tmpdir(), 'belay-bench-'))
  defer(() => rmSync(home, { recursive: true, force: true }))
  const context = { ...readSettings(INHERITED), home, signal: new AbortController().signal, report: () => {} }
  const pidOf = (server) => JSON.parse(readFileSync(join(home, 'run', `${server}.json`), 'utf8')).pid

  const servers = lazily(async () => {
    const temporal = await startTemporal({ port: 0, uiPort: 0, namespace: 'default' }, context)
    defer(temporal.stop)
    const postgres = await startPostgres({ port: 0, maxConnections: 100 }, context)
    defer(postgres.stop)
    const connection = Connection.lazy({ address: temporal.address })
    const pool = new pg.Pool({ connectionString: postgres.url, max: 1 })
    // `end` returns before the connection has closed, so Postgres may still end it as it stops.
    pool.on('error', () => {})
    defer(() => Promise.all([connection.close(), pool.end()]))
    return {
      env: { ...INHERITED, DATABASE_URL: postgres.url, TEMPORAL_ADDRESS: temporal.address },
      pids: { Temporal: pidOf('temporal'), Postgres: pidOf('postgres') },
      temporal: new Client({ connection }),
      sql: async (text, values) => (await pool.query(text, values)).rows,
    }
  })

  /** Set its `script` to what it should answer. */
  const model = lazily(async () => {
    const server = await startScriptedModel((body, more) => {
      server.requests.length = 0
      return scripted.script(body, more)
    })
    defer(server.close)
    const scripted = { url: server.url, script: () => 'ok' }
    return scripted
  })
  const sharedEnv = async () => ({ ...(await servers()).env, MODEL_URL: (await model()).url })

  const belay = lazily(async () => {
    const env = {
      ...(await sharedEnv()),
      ...{ BELAY_HOME: home, BELAY_PORT: '0', BELAY_LOG_LEVEL: 'error' },
    }
    const spawn = async (part, config = 'belay.config.ts') => {
      const flags = profile ? ['--cpu-prof', `--cpu-prof-dir=${join(profile, part)}`] : []
      const started = await spawnBelay(part, { ...env, BELAY_CONFIG: here(config) }, { flags })
      // A profile is written only when the process ends by itself.
      defer(() => started.kill(profile ? 'SIGTERM' : 'SIGKILL'))
      return started
    }
    const [worker, api] = await Promise.all([spawn('worker'), spawn('api')])
    return { ...apiClient(api.url), worker, pids: { worker: worker.pid, API: api.pid }, spawn, model: await model() }
  })

  const peer = (name) => lazily(async () => startPeer(name, await sharedEnv(), defer))
  const peers = Object.fromEntries(['temporal', 'langgraph', 'dbos', 'mastra'].map((name) => [name, peer(name)]))
  return { home, servers, model, belay, ...peers }
}

export async function withStack(options, work) {
  const cleanups = []
  try {
    await work(await openStack(options, (cleanup) => cleanups.unshift(cleanup)))
  } finally {
    for (const cleanup of cleanups) await cleanup()
  }
}
