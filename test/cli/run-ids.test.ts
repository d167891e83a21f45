// Commands against a small server that stands in for the API.

import { once } from 'node:events'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { temporaryFolder } from '../support/folders.js'
import { runCommand } from './command-line.js'

const ONE = '3fa94c01-0000-4000-8000-000000000001'
const OTHER = '3fa94c02-0000-4000-8000-000000000002'

/** Every search finds both runs, as it would if each mentioned the other. Any other request is refused, and listed. */
async function standIn() {
  const asked = []
  const server = createServer(({ method, url }, response) => {
    const isSearch = url.startsWith('/v1/runs?')
    if (!isSearch) asked.push(`${method} ${url}`)
    const found = { data: [{ id: ONE }, { id: OTHER }], next: null }
    const refusal = { type: 'about:blank', title: 'Not found', status: 404, code: 'not_found', detail: 'No such run.' }
    response.writeHead(isSearch ? 200 : 404, { 'content-type': 'application/json' })
    response.end(JSON.stringify(isSearch ? found : refusal))
  }).listen(0, '127.0.0.1')
  onTestFinished(() => server.close().closeAllConnections())
  await once(server, 'listening')
  const options = { cwd: temporaryFolder(), env: { BELAY_URL: `http://127.0.0.1:${server.address().port}` } }
  return { asked, belay: (...args) => runCommand(args, options) }
}

test('every command that takes a run takes the start of its id', async () => {
  const { asked, belay } = await standIn()
  const names = [...(await belay('--help')).stdout.matchAll(/^ {2}([a-z]+) \[options\] [<[]run[>\]]/gm)].map(
    ([, name]) => name,
  )
  expect(names).toEqual(expect.arrayContaining(['runs', 'watch', 'cancel', 'undo', 'signal']))
  const more = { fork: ['--from', 'a'], signal: ['paid'] }
  for (const command of [...names.map((name) => [name]), ['approvals', '--run']]) {
    await belay(...command, '3FA94C01', ...(more[command[0]] ?? []))
    expect([command, asked.splice(0)]).toEqual([command, [expect.stringContaining(ONE)]])
  }
})

test('the start of several ids changes no run', async () => {
  const { asked, belay } = await standIn()
  const { code, stderr } = await belay('cancel', '3fa94c0')
  expect({ code, stderr, asked }).toEqual({ code: 2, stderr: expect.stringContaining(`${ONE}, ${OTHER}`), asked: [] })
})
