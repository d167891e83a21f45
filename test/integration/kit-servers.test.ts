// The test kit in processes of its own.

import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync } from 'node:fs'
import { hostname } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import { createInterface } from 'node:readline'
import { promisify } from 'node:util'
import { expect, inject, test } from 'vitest'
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

test.concurrent("the starter's tests pass under node:test, and their process ends by itself", async ({
  onTestFinished,
  signal,
}) => {
  const paths = { belay: [resolve('.build/sdk/index.js')], 'belay/testing': [resolve('.build/testing/index.js')] }
  const tsconfig = JSON.stringify({ compilerOptions: { paths }, include: [resolve('templates')] })
  const folder = temporaryFolder({ 'tsconfig.json': tsconfig }, onTestFinished)
  const env = { ...process.env, TSX_TSCONFIG_PATH: join(folder, 'tsconfig.json') }
  const args = ['--import', 'tsx', '--test-reporter=tap', 'test/graphs.test.ts']
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: 'templates/starter', env, signal })
  expect(stdout).toContain('# pass 2\n')
})

test.concurrent('processes share servers, which stop when the last has ended or been killed', async ({
  onTestFinished,
}) => {
  const cache = temporaryFolder({}, onTestFinished)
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
