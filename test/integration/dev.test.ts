import { execSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { expect, inject, onTestFinished, test, vi } from 'vitest'
import { findDevUrl } from '../../cli/stack/dev-address.js'
import { identify, isRunning } from '../../cli/stack/identity.js'
import { runCommand } from '../cli/command-line.js'
import { apiClient } from '../support/api-client.js'
import { newInstallation } from '../support/belay.js'
import { temporaryFolder } from '../support/folders.js'
import { BELAY, childrenOf as childPids, commandLineOf } from '../support/processes.js'
import { setupContext } from '../support/setup-context.js'

const eventually = (check) => vi.waitFor(check, { timeout: 120_000, interval: 100 })
const get = async (url) => (await fetch(url)).json()

function launch(cwd, env = {}) {
  const PATH = [dirname(inject('temporalBinary')), process.env.PATH].join(delimiter)
  const child = spawn(process.execPath, [BELAY, 'dev'], { cwd, env: { ...process.env, PATH, ...env, BELAY_PORT: '0' } })
  const dev = { child, output: '', exited: once(child, 'exit') }
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (dev.output += text))
  onTestFinished(async () => {
    child.kill('SIGTERM')
    await dev.exited
  })
  return dev
}

async function start(cwd, env) {
  const dev = launch(cwd, env)
  await Promise.race([dev.exited, eventually(() => expect(dev.output).toContain('Press Ctrl-C'))])
  expect(dev.output).toContain('Press Ctrl-C')
  return Object.assign(dev, { api: /API +(http\S+)/.exec(dev.output)[1] })
}

function childrenOf({ child }, pattern = '.') {
  const matching = childPids(child.pid).filter((pid) => new RegExp(pattern).test(commandLineOf(pid)))
  return matching.map(identify).filter(Boolean)
}

test('belay dev runs the example, survives kill -9 with its data, and stops cleanly', {
  timeout: 240_000,
}, async () => {
  const cwd = temporaryFolder()
  const first = await start(cwd)
  expect(first.output).toContain('scripted-demo: a script, not a real model')
  expect(first.output).not.toContain('No workflows registered')
  const [approval] = (await get(`${first.api}/v1/approvals?status=pending`)).data
  expect(approval).toMatchObject({ tool: 'send_email', args: { body: expect.stringContaining('Scripted demo') } })

  const temporalUi = /Temporal UI +(http\S+)/.exec(first.output)[1]
  expect((await get(`${temporalUi}/api/v1/settings`)).Codec.Endpoint).toBe(`${first.api}/codec`)

  const rival = launch(cwd)
  expect(await rival.exited).toEqual([1, null])
  await eventually(() => expect(rival.output).toContain('already running'))

  const own = await fetch(`${first.api}/v1/graphs/mine`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ name: 'mine', nodes: { greet: { type: 'agent', prompt: 'Hello' } } }),
  })
  expect(own.status).toBe(422)
  expect(await own.text()).toContain('BELAY_MODEL')

  const everything = childrenOf(first)
  const parts = childrenOf(first, 'dev-part')
  expect(parts).toHaveLength(2)
  first.child.kill('SIGKILL')
  await eventually(() => expect(parts.filter(isRunning)).toEqual([]))

  const second = await start(cwd)
  expect(everything.filter(isRunning)).toEqual([])
  expect((await get(`${second.api}/v1/runs`)).data).toMatchObject([{ id: approval.runId, status: 'waiting' }])

  for (const { pid } of childrenOf(second, 'dev-part')) process.kill(pid, 'SIGKILL')
  await eventually(() => expect(second.output).toContain('The API is running again'))
  await eventually(() => expect(second.output).toContain('The worker is running again'))

  execSync(/curl \S+\/decision .*/.exec(second.output)[0], { stdio: 'pipe', env: { PATH: process.env.PATH } })
  await eventually(async () =>
    expect(await get(`${second.api}/v1/runs/${approval.runId}`)).toMatchObject({
      status: 'succeeded',
      output: { total: 135_850 },
    }),
  )
  const outbox = join(cwd, '.belay', 'outbox')
  const sent = readdirSync(outbox).map((name) => readFileSync(join(outbox, name), 'utf8'))
  expect(sent).toEqual([expect.stringContaining('To: team@example.com')])

  const running = childrenOf(second)
  expect(running.length).toBeGreaterThanOrEqual(4)
  second.child.kill('SIGINT')
  expect(await second.exited).toEqual([0, null])
  expect(running.filter(isRunning)).toEqual([])
})

test('SIGTERM in the middle of a start leaves nothing running', async () => {
  const dev = launch(temporaryFolder())
  await eventually(() => expect(childrenOf(dev, 'start-dev')).toHaveLength(1))
  const started = childrenOf(dev, 'start-dev|dev-part|postgres')
  dev.child.kill('SIGTERM')
  expect(await dev.exited).toEqual([0, null])
  expect(started.filter(isRunning)).toEqual([])
})

test('belay dev reloads, outlives a broken edit, and says which effect a Ctrl-C waits for', {
  timeout: 240_000,
}, async () => {
  const key = 'a-key-without-the-admin-role-0000'
  const graph = (suffix) => `nodes: { a: { type: tool, tool: greet } }\noutput: "\${{ nodes.a }}${suffix}"`
  const tool = (word) => `import { defineTool, graph } from 'belay'
    export const typed = graph('typed', {}, (g) => g.code('a', { ${word}: 1 }, (args) => args))
    export const greet = defineTool({ name: 'greet', description: 'Greets.', input: {}, risk: 'read', run: (): string => '${word}' })`
  const cwd = temporaryFolder({
    'belay.config.ts': `import { greet, typed } from './greet.js'
      export default { tools: [greet], graphs: ['./graphs', typed], keys: [{ name: 'me', key: '${key}', roles: ['submit'] }] }`,
    'greet.ts': tool('Hello'),
    'graphs/greeting.yaml': graph('.'),
  })
  const installation = await newInstallation()
  onTestFinished(() => installation.remove())
  const dev = await start(cwd, { ...installation.env, OPENAI_API_KEY: 'meant-for-another-program' })
  const edit = (file, text, expected) => {
    dev.output = ''
    writeFileSync(join(cwd, file), text)
    return eventually(() => expect(dev.output).toMatch(expected))
  }
  expect(findDevUrl(installation.home)).toBe(dev.api)
  const env = { BELAY_URL: dev.api, BELAY_KEY: key }
  const greeting = async (name = 'greeting') => (await runCommand(['run', name, '--json'], { cwd, env })).json?.output

  await edit('graphs/greeting.yaml', graph('!'), /Saved greeting/)
  await edit('graphs/greeting.yaml', 'nodes:\n  a: { type: tool, tool: gret }', /greeting.yaml:2: .*did you mean/)
  await edit('greet.ts', 'export const greet = {', /greet.ts.*the config as it was/s)
  expect(await greeting()).toBe('Hello!')

  await edit('greet.ts', tool('Hi'), /Reloaded the config/)
  expect(await greeting()).toBe('Hi!')
  expect(await greeting('typed')).toEqual({ Hi: 1 })
  expect(childrenOf(dev, 'dev-part')).toHaveLength(2)

  const slow = `import { existsSync } from 'node:fs'
    export const typed = './graphs'
    export const greet = { name: 'greet', description: 'Greets.', input: {}, risk: 'reversible', async run() {
      console.log('Greeting now')
      while (!existsSync('go')) await new Promise((resolve) => setTimeout(resolve, 20))
    } }`
  await edit('greet.ts', slow, /Reloaded the config/)
  await apiClient(dev.api, key).post('/v1/runs', { graph: 'greeting' })
  await eventually(() => expect(dev.output).toContain('Greeting now'))
  dev.child.kill('SIGINT')
  await eventually(() => expect(dev.output).toMatch(/Waiting up to \d+ s for greet to finish. Ctrl-C again/))
  writeFileSync(join(cwd, 'go'), '')
  expect(await dev.exited).toEqual([0, null])
  expect(await installation.sql('select distinct state from journal')).toEqual([{ state: 'done' }])
})

test.each([
  ['installs bubblewrap before its worker starts', 0, /Installing bubblewrap/, /no working sandbox|will be refused/],
  ['starts even if bubblewrap cannot be had', 1, /will be refused.*Starting the worker/s, /Belay has stopped/],
])('belay dev %s', async (_, exitCode, said, notSaid) => {
  // The installer takes longer than the worker to load, so a start that did not wait would find no bubblewrap.
  const installer = `#!/bin/sh
    /bin/sleep 5; /bin/mkdir -p "$5/bin"; test ${exitCode} = 0 && /bin/cp /bin/true "$5/bin/bwrap"`
  const cwd = temporaryFolder({
    'belay.config.mjs': "export default { sandbox: { commands: ['node'] } }",
    'bin/micromamba': installer,
  })
  const installation = await newInstallation()
  onTestFinished(() => installation.remove())
  // This cache has no bubblewrap. It has the workflows' bundle, which takes seconds to build.
  mkdirSync(join(cwd, 'cache/belay'), { recursive: true })
  symlinkSync(join(setupContext().cache, 'bundles'), join(cwd, 'cache/belay/bundles'))
  const own = { PATH: join(cwd, 'bin'), XDG_CACHE_HOME: join(cwd, 'cache'), BELAY_LOG_LEVEL: 'warn' }
  const dev = await start(cwd, { ...installation.env, ...own })
  expect(dev.output).toMatch(said)
  expect(dev.output).not.toMatch(notSaid)
})
