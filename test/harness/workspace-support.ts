import { execFileSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { removeAll } from '../../src/harness/workspace/tree.js'
import { Workspaces } from '../../src/harness/workspace/workspaces.js'

export function scratch(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'belay-test-')))
  onTestFinished(() => removeAll(folder))
  put(folder, files)
  return folder
}

export function put(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
}

export function git(folder, ...args) {
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com']
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' }
  return execFileSync('git', [...identity, ...args], { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' }).trim()
}

export function commitAll(repo, files) {
  put(repo, files)
  git(repo, 'add', '--all')
  git(repo, 'commit', '--message', 'Change files')
  return git(repo, 'rev-parse', 'HEAD')
}

export function sourceRepo(files) {
  const repo = scratch()
  git(repo, 'init', '--initial-branch', 'main')
  commitAll(repo, files)
  return repo
}

export function memoryBlobs() {
  const stored = new Map()
  const puts = []
  return {
    stored,
    puts,
    async put(bytes) {
      const hash = createHash('sha256').update(bytes).digest('hex')
      stored.set(hash, Uint8Array.from(bytes))
      puts.push(hash)
      return hash
    },
    async get(hash) {
      if (!stored.has(hash)) throw new Error(`No blob ${hash}`)
      return stored.get(hash)
    },
  }
}

export function worker(blobs = memoryBlobs(), config = {}, root = scratch()) {
  return new Workspaces({ root, blobsOf: () => blobs, config, env: { PATH: process.env.PATH } })
}

export const refusal = (message) => ({ name: 'Refusal', retryable: false, message: expect.stringMatching(message) })
export const toolFailure = (message) => ({
  name: 'ToolFailure',
  retryable: false,
  message: expect.stringMatching(message),
})
