import { expect, test } from 'vitest'
import { secretsOf } from '../../core/redaction/configured.js'

const SECRET = 'invented0secret0for0a0test'
const EMPTY = { models: {}, mcp: {}, keys: [], webhooks: {}, triggers: {}, channels: {} }
const program = (fields) => ({ mcp: { db: { command: 'server', ...fields } } })
const database = `postgres://app:${SECRET}@db.example/app`

test.each([
  ["a URL among a program's arguments", program({ args: [database] })],
  ['a URL after a flag', program({ args: [`--url=${database}`] })],
  ['a flag and its value', program({ args: ['--api-key', SECRET] })],
  ['a flag with its value', program({ args: [`--token=${SECRET}`] })],
  ["a URL in a program's environment", program({ env: { DATABASE_URL: database } })],
  ["a URL in the sandbox's environment", { sandbox: { env: { DATABASE_URL: database } } }],
  ["a server's query", { mcp: { web: { url: `https://mcp.example/?apiKey=${SECRET}` } } }],
  ["a database's query", { sql: { app: { url: `postgres://db.example/app?password=${SECRET}` } } }],
  ["a repository's user", { workspaces: { repos: [`https://${SECRET}@git.example/team/*`] } }],
  ["a webhook's URL", { webhooks: { chat: { url: `https://belay:${SECRET}@hooks.example`, secret: [] } } }],
])('a secret is found in %s', (_, config) => {
  expect(secretsOf({ ...EMPTY, ...config }, [], [])).toEqual([SECRET])
})

test('settings and names beside them are not taken for secrets', () => {
  const config = {
    ...program({ args: ['--auth-mode', 'interactive', '--key-file=/etc/app/key.pem', '--no-token', '--read-only'] }),
    workspaces: { repos: ['https://northwind-traders-europe@git.example/app?ref=release-candidate'] },
  }
  expect(secretsOf({ ...EMPTY, ...config }, [], [])).toEqual([])
})
