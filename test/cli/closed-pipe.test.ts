import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../support/folders.js'
import { BELAY } from '../support/processes.js'
import { NO_DEFAULT_PORT } from './command-line.js'

test('a command that fails says so in its exit code though nobody reads its output', { timeout: 120_000 }, async () => {
  const cwd = temporaryFolder({ 'wrong.yaml': 'nodes: { a: { type: nonsense } }' })
  const child = spawn(process.execPath, [BELAY, 'validate', 'wrong.yaml'], { cwd, env: NO_DEFAULT_PORT })
  child.stdout.destroy()
  const [[code], said] = await Promise.all([once(child, 'exit'), child.stderr.toArray()])
  expect([code, said.join('')]).toEqual([1, expect.stringMatching(/^No config file was found.*\n$/)])
})
