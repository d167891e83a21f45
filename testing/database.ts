// Each test's database is a copy of one that has been migrated once.

import { digest } from '../core/values/digest.js'
import { Database } from '../store/database.js'
import { migrate } from '../store/migrate.js'
import { MIGRATIONS } from '../store/migrations/index.js'
import { CLOCK_SCHEMA, CLOCK_SEARCH_PATH } from './clock/database-clock.js'

const TEMPLATE = `belay_test_template_${digest(MIGRATIONS, CLOCK_SCHEMA).slice(0, 16)}`

async function withConnection<T>(url: string, work: (database: Database) => Promise<T>): Promise<T> {
  const database = new Database(url, { connections: 1, connectTimeoutMs: 30_000, onIdleError: () => {} })
  return work(database).finally(() => database.close())
}

export function urlOf(serverUrl: string, name: string): string {
  return Object.assign(new URL(serverUrl), { pathname: name }).href
}

/** It is built under another name, so that a process which is killed leaves no half-made template. */
export function prepareTemplate(serverUrl: string): Promise<void> {
  return withConnection(serverUrl, async (server) => {
    // The lock lasts as long as this connection.
    await server.rows('select pg_advisory_lock(hashtext($1))', [TEMPLATE])
    if ((await server.rows('select from pg_database where datname = $1', [TEMPLATE])).length > 0) return
    const draft = `${TEMPLATE}_draft`
    await server.rows(`drop database if exists ${draft} with (force)`)
    await server.rows(`create database ${draft}`)
    await server.rows(`alter database ${draft} set search_path = ${CLOCK_SEARCH_PATH}`)
    await withConnection(urlOf(serverUrl, draft), async (database) => {
      // First, so that the defaults of columns go by the test's clock too.
      await database.rows(CLOCK_SCHEMA)
      await migrate(database)
    })
    await server.rows(`alter database ${draft} rename to ${TEMPLATE}`)
  })
}

export function createDatabase(serverUrl: string, name: string): Promise<void> {
  return withConnection(serverUrl, async (server) => {
    await server.rows(`create database ${name} template ${TEMPLATE}`)
    await server.rows(`alter database ${name} set search_path = ${CLOCK_SEARCH_PATH}`)
  })
}

export async function dropDatabase(serverUrl: string, name: string): Promise<void> {
  await withConnection(serverUrl, (server) => server.rows(`drop database if exists ${name} with (force)`))
}
