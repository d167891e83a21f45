// Follows the tutorial and the guides, with the code, commands and output that their pages show. The model is scripted.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { createServer } from 'node:http'
import { join, resolve } from 'node:path'
import { json } from 'node:stream/consumers'
import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { importConfig } from '../../config/import-config.js'
import { runCommand } from '../cli/command-line.js'
import { eventually } from '../support/api-client.js'
import { newInstallation, useBelay } from '../support/belay.js'
import { put, temporaryFolder, useFolder } from '../support/folders.js'
import { followPage, shell, stepsOf } from '../support/manual-page.js'
import { BELAY } from '../support/processes.js'

test('the tutorial', { timeout: 240_000 }, async () => {
  const cwd = temporaryFolder()
  const installation = await newInstallation()
  onTestFinished(() => installation.remove())
  const { env } = installation

  async function startDev() {
    const child = spawn(process.execPath, [BELAY, 'dev', '--no-reload'], { cwd, env })
    const exited = once(child, 'exit')
    onTestFinished(async () => {
      child.kill('SIGTERM')
      await exited
    })
    let printed = ''
    for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (printed += text))
    await eventually(() => printed.includes('Press Ctrl-C') || child.exitCode !== null)
    return printed
  }

  // Belay is not installed in this project, so tsx is told where it is.
  function runTsx(args) {
    const paths = { belay: [resolve('.build/sdk/index.js')], 'belay/testing': [resolve('.build/testing/index.js')] }
    const folder = temporaryFolder({ 'tsconfig.json': JSON.stringify({ compilerOptions: { paths }, include: [cwd] }) })
    const own = { TSX: resolve('node_modules/.bin/tsx'), TSX_TSCONFIG_PATH: join(folder, 'tsconfig.json') }
    return shell(`"$TSX" ${args}`, { cwd, env: { ...env, ...own } })
  }

  await followPage('tutorial.md', {
    cwd,
    env,
    instead(command) {
      if (command === 'npx belay dev') return startDev()
      return command.startsWith('npx tsx ') ? runTsx(command.slice('npx tsx '.length)) : undefined
    },
  })
})

describe('the guides', () => {
  const pages = readdirSync('docs/guides').filter((page) => page !== 'production.md')
  const names = ['SHOP_KEY', 'SUPPORT_KEY', 'TREASURER_KEY', 'CONTROLLER_KEY', 'APP_KEY', 'ADMIN_KEY', 'HOOK_SECRET']
  const secrets = Object.fromEntries(names.map((name) => [name, name.padEnd(32, '0')]))
  const reader = { name: 'reader', key: 'r'.repeat(32), roles: ['submit', 'approve', 'read', 'admin'] }
  const root = useFolder({
    'package.json': '{ "type": "module" }',
    '.curlrc': `header = "authorization: Bearer ${reader.key}"`,
  })

  // This service makes a charge for each new key, and drops the connection before it has said so.
  const charges = new Map()
  const payments = createServer(async (request, response) => {
    const key = request.headers['idempotency-key']
    if (charges.has(key)) return response.end(JSON.stringify({ id: `ch_${charges.size}` }))
    charges.set(key, await json(request))
    return response.destroy()
  })
  afterAll(() => payments.close())

  // One Belay has the configs of all the pages.
  const belay = useBelay(async () => {
    await once(payments.listen(0, '127.0.0.1'), 'listening')
    const env = { ...secrets, PAYMENTS_URL: `http://127.0.0.1:${payments.address().port}` }
    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
    const all = { keys: [reader], tools: [], graphs: [], policies: [], triggers: {} }
    for (const page of pages) {
      const { text = 'export default {}' } =
        stepsOf(`guides/${page}`).find(({ file }) => file === 'belay.config.ts') ?? {}
      put(join(root, page), { 'belay.config.ts': text })
      for (const [field, value] of Object.entries(await importConfig(join(root, page, 'belay.config.ts'))))
        all[field] = Array.isArray(value) ? [...all[field], ...value] : { ...all[field], ...value }
    }
    return all
  })

  test.each(pages)('%s', async (page) => {
    const quotes = ['Notice is 60 days.', 'Either side may end the lease with 60 days of notice.']
    belay.script = () => JSON.stringify({ days: 60, quote: quotes.shift() })
    await followPage(`guides/${page}`, {
      cwd: join(root, page),
      env: { ...belay.env, BELAY_URL: belay.url, BELAY_KEY: reader.key, CURL_HOME: root, ...secrets },
      edit: (text) => text.replaceAll('localhost:7700', belay.url),
    })
    if (page === 'call-an-api.md') expect([...charges.values()]).toEqual([{ customer: 'c-17', cents: 4000 }])
    if (page === 'webhooks-and-schedules.md') await belay.request('DELETE', '/v1/schedules/monday')
  })

  test('production.md', async () => {
    const cwd = temporaryFolder()
    await runCommand(['init'], { cwd })
    await followPage('guides/production.md', { cwd, env: belay.env })
  })
})
