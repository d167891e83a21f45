import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { chooseApiAddress } from '../../cli/stack/dev-address.js'
import { claimHome } from '../../cli/stack/home.js'
import { identify, isRunning } from '../../cli/stack/identity.js'
import { findPostgres } from '../../cli/stack/postgres-program.js'
import { endLeftover, launchServer, retryTakenPorts } from '../../cli/stack/server-process.js'
import { findTemporal } from '../../cli/stack/temporal-program.js'
import { readSettings } from '../../config/settings.js'
import { temporaryFolder } from '../support/folders.js'
import { INSTALLER, machine } from '../support/machine.js'

const KIND = { name: 'Server', graceMs: 200 }

async function idleProcess() {
  const child = spawn(process.execPath, [
    '-e',
    "process.on('SIGINT', () => {}); setInterval(() => {}, 1e3); console.log()",
  ])
  onTestFinished(() => void child.kill('SIGKILL'))
  await once(child.stdout, 'data')
  return identify(child.pid)
}

describe('what a killed Belay left', () => {
  test('is ended, even if it ignores the request', async () => {
    const leftover = await idleProcess()
    await endLeftover(KIND, machine({ 'run/server.json': JSON.stringify(leftover) }))
    expect(isRunning(leftover)).toBe(false)
  })

  test('is left alone when the pid now belongs to another process', async () => {
    const stranger = await idleProcess()
    await endLeftover(KIND, machine({ 'run/server.json': JSON.stringify({ ...stranger, started: 'earlier' }) }))
    expect(isRunning(stranger)).toBe(true)
  })
})

describe('a home', () => {
  test('has one holder at a time', () => {
    const home = join(temporaryFolder(), 'new')
    const first = claimHome(home)
    expect(() => claimHome(home)).toThrow(`already running on ${home} (pid ${process.pid})`)
    first.release()
    claimHome(home).release()
  })

  test.each([JSON.stringify({ pid: process.pid, started: 'earlier' }), ''])(
    'is taken over from the lock %j',
    (lock) => {
      const home = temporaryFolder({ 'run/dev.lock': lock })
      claimHome(home)
      expect(JSON.parse(readFileSync(join(home, 'run/dev.lock'), 'utf8'))).toEqual(identify(process.pid))
    },
  )

  test('that cannot be made is explained', () => {
    expect(() => claimHome(join(temporaryFolder({ file: '' }), 'file', 'home'))).toThrow('Set BELAY_HOME')
  })
})

test('a taken default port moves on, and a taken BELAY_PORT is refused', async () => {
  const holder = createServer().listen(0, '127.0.0.1')
  onTestFinished(() => void holder.close())
  await once(holder, 'listening')
  const { port } = holder.address()
  expect((await chooseApiAddress({ ...readSettings({}), port })).port).not.toBe(port)
  await expect(chooseApiAddress(readSettings({ BELAY_PORT: `${port}` }))).rejects.toThrow(`${port}, which is taken`)
})

test('a server that fails to start is reported with the end of its log', async () => {
  const launch = { program: '/bin/sh', args: ['-c', 'echo disk full; exit 1'], options: {}, isReady: () => false }
  await expect(launchServer(KIND, launch, machine())).rejects.toThrow(/Server could not start.*disk full/s)
})

test('a server that panics is started again, and its message is shown without the stack', async () => {
  const script = 'echo "panic: no port"; echo "goroutine 1 [running]:"; seq 30; exit 2'
  const launch = { program: '/bin/sh', args: ['-c', script], options: {}, isReady: () => false }
  let starts = 0
  const start = () => ++starts && launchServer(KIND, launch, machine())
  await expect(retryTakenPorts(start)).rejects.toThrow(/panic: no port$/)
  expect(starts).toBe(4)
})

describe('finding programs', () => {
  const postgres = (version) => `#!/bin/sh\necho 'postgres (PostgreSQL) ${version}'\n`

  test('Temporal on the PATH comes before an installer', async () => {
    const context = machine({ 'bin/temporal': '#!/bin/sh\n', 'bin/micromamba': INSTALLER })
    expect(await findTemporal(context)).toBe(join(context.home, 'bin/temporal'))
    expect(existsSync(context.cache)).toBe(false)
  })

  test('Temporal is installed once, afresh, by the first installer that works', async () => {
    const context = machine({ 'bin/micromamba': '#!/bin/sh\nexit 1\n', 'bin/conda': INSTALLER })
    const prefix = join(context.cache, 'temporal')
    mkdirSync(prefix, { recursive: true })
    writeFileSync(join(prefix, 'half-done'), '')
    const found = await Promise.all([findTemporal(context), findTemporal(context)])
    expect(found).toEqual([join(prefix, 'bin/temporal'), join(prefix, 'bin/temporal')])
    expect(readFileSync(join(context.cache, 'calls'), 'utf8')).toMatch(/^create .* conda-forge temporalio-cli\n$/)
    expect(existsSync(join(prefix, 'half-done'))).toBe(false)
  })

  test('Postgres keeps to the major version that made the data', async () => {
    const context = machine({
      'bin/postgres': postgres('91.1'),
      'bin/initdb': '',
      'old/postgres': postgres('90.4'),
      'old/initdb': '',
    })
    context.path.push(join(context.home, 'old'))
    expect(await findPostgres(undefined, undefined, context)).toBe(join(context.home, 'bin'))
    expect(await findPostgres(90, undefined, context)).toBe(join(context.home, 'old'))
    await expect(findPostgres(89, undefined, context)).rejects.toThrow('made by Postgres 89, which is not installed')

    writeFileSync(join(context.home, 'bin/mamba'), INSTALLER, { mode: 0o755 })
    expect(await findPostgres(89, undefined, context)).toBe(join(context.cache, 'postgres-89/bin'))
    expect(readFileSync(join(context.cache, 'calls'), 'utf8')).toContain('postgresql=89')
  })
})
