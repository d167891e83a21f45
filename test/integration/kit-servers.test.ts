// The servers that the test kit starts when it is given none.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { hostname } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, inject, onTestFinished, test } from 'vitest'
import { postgresAccount } from '../../cli/stack/account.js'
import { isRunning, readIdentity } from '../../cli/stack/identity.js'
import { findPostgres } from '../../cli/stack/postgres-program.js'
import { query } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'
import { setupContext } from '../support/setup-context.js'

const USER = `
import { readTestSettings } from './config/test-settings.ts'
import { findServers } from './testing/servers/find.ts'
console.log(JSON.stringify(await findServers(readTestSettings())))
process.stdin.resume()`

test('test processes share one set of servers, which stop when the last has ended or been killed', async () => {
  const cache = temporaryFolder()
  const postgres = await findPostgres(undefined, postgresAccount(''), setupContext())
  const PATH = [dirname(inject('temporalBinary')), postgres, process.env.PATH].join(delimiter)
  const start = async () => {
    const options = { env: { PATH, XDG_CACHE_HOME: cache }, stdio: ['pipe', 'pipe', 'inherit'] }
    const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', USER], options)
    onTestFinished(() => void child.kill('SIGKILL'))
    const [line] = await once(createInterface({ input: child.stdout }), 'line')
    return { child, servers: JSON.parse(line) }
  }
  const [first, second] = await Promise.all([start(), start()])
  expect(second.servers).toEqual(first.servers)
  const folder = join(cache, 'belay', 'testing', hostname())
  const processes = ['keeper.lock', 'run/postgres.json', 'run/temporal.json'].map((file) =>
    readIdentity(join(folder, file)),
  )

  first.child.stdin.end()
  expect(await once(first.child, 'exit')).toEqual([0, null])
  expect(await query(second.servers.databaseUrl, 'select 1 as up')).toEqual([{ up: 1 }])
  expect(processes.map(isRunning)).toEqual([true, true, true])

  second.child.kill('SIGKILL')
  await expect.poll(() => processes.map(isRunning), { timeout: 60_000 }).toEqual([false, false, false])
  expect(existsSync(join(folder, 'postgres'))).toBe(false)
})
