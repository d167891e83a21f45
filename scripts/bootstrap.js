// Runs before anything is installed, and on versions of Node that Belay refuses, so it imports only built-ins.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
const lock = join(root, '.install.lock')

export const isCheckout = existsSync(join(root, 'src', 'cli', 'main.ts'))

export function requireSupportedNode() {
  const needed = manifest.engines.node.replace('>=', '')
  if (process.versions.node.localeCompare(needed, 'en', { numeric: true }) >= 0) return
  fail(`Belay needs Node ${needed} or later, and this is ${process.versions.node}. See https://nodejs.org.`)
}

export async function installMissingDependencies({ development }) {
  const names = Object.keys({ ...manifest.dependencies, ...(development ? manifest.devDependencies : {}) })
  const complete = () => names.every((name) => existsSync(join(root, 'node_modules', name, 'package.json')))
  if (!existsSync(lock) && complete()) return

  // `npm run api` and `npm run worker` may be started together on a fresh clone.
  let interrupted = false
  while (!tryLock()) {
    if (isAlive(Number(readLock()))) await new Promise((resolve) => setTimeout(resolve, 250))
    else {
      interrupted = true
      rmSync(lock, { force: true })
    }
  }
  const installed = (complete() && !interrupted) || install()
  rmSync(lock, { force: true })
  if (!installed) fail('The dependencies could not be installed. Put right what npm reported, and try again.')
}

function install() {
  // `npm ci` starts by deleting node_modules, from under any Belay that is running.
  const command = existsSync(join(root, 'node_modules')) ? ['install', '--no-save'] : ['ci']
  console.error(`Installing dependencies (npm ${command[0]})…`)
  const args = [...command, '--include=dev', '--no-audit', '--no-fund']
  return spawnSync('npm', args, { cwd: root, stdio: ['ignore', 2, 2] }).status === 0
}

function tryLock() {
  try {
    writeFileSync(lock, String(process.pid), { flag: 'wx' })
    return true
  } catch (error) {
    if (error.code !== 'EEXIST') fail(`The dependencies are missing and cannot be installed: ${error.message}`)
    return false
  }
}

function readLock() {
  try {
    return readFileSync(lock, 'utf8')
  } catch {
    return ''
  }
}

function isAlive(pid) {
  try {
    return pid > 0 && pid !== process.pid && process.kill(pid, 0)
  } catch {
    return false
  }
}

function fail(message) {
  console.error(message)
  process.exit(1)
}

if (realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  requireSupportedNode()
  installMissingDependencies({ development: true })
}
