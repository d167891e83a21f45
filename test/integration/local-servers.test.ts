import { execFileSync } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { expect, inject, onTestFinished, test } from 'vitest'
import { startPostgres } from '../../cli/stack/postgres.js'
import { query } from '../support/belay.js'
import { setupContext } from '../support/setup-context.js'

test('Temporal keeps histories for 30 days and serves its UI', async () => {
  const args = [
    'operator',
    'namespace',
    'describe',
    '-n',
    'default',
    '-o',
    'json',
    '--address',
    inject('temporalAddress'),
  ]
  const { config } = JSON.parse(execFileSync(inject('temporalBinary'), args, { encoding: 'utf8' }))
  expect(config.workflowExecutionRetentionTtl).toBe(`${30 * 86_400}s`)
  expect((await fetch(inject('temporalUiUrl'))).status).toBe(200)
})

test('Postgres is durable, and asks for its password', async () => {
  // The server that the other tests share syncs nothing.
  const home = mkdtempSync(join(tmpdir(), 'belay-durable-'))
  const postgres = await startPostgres({ port: 0, maxConnections: 20 }, { ...setupContext(), home, report() {} })
  onTestFinished(() => postgres.stop().then(() => rmSync(home, { recursive: true, force: true })))
  const settings = "select current_setting('fsync') fsync, current_setting('listen_addresses') listen"
  expect(await query(postgres.url, settings)).toEqual([{ fsync: 'on', listen: '127.0.0.1' }])

  const url = Object.assign(new URL(postgres.url), { password: 'wrong' })
  await expect(query(url.href, settings)).rejects.toThrow('password authentication failed')
})
