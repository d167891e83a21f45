import { execFileSync } from 'node:child_process'
import pg from 'pg'
import { expect, inject, test } from 'vitest'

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
  const client = new pg.Client(inject('postgresUrl'))
  await client.connect()
  const { rows } = await client.query(
    "select current_setting('fsync') fsync, current_setting('listen_addresses') listen",
  )
  await client.end()
  expect(rows).toEqual([{ fsync: 'on', listen: '127.0.0.1' }])

  const url = new URL(inject('postgresUrl'))
  url.password = 'wrong'
  await expect(new pg.Client(url.href).connect()).rejects.toThrow('password authentication failed')
})
