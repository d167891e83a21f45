// Runs before anything is installed, and on versions of Node that Belay refuses, so it imports only built-ins.
import { spawnSync } from 'node:child_process'
import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

const root = fileURLToPath(new URL('..', import.meta.url))
const manifest = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'))
const lock = join(root, '.install.lock')

export const isCheckout = existsSync(join(root, 'cli', 'main.ts'))

export function requireSupportedNode() {
  const needed = manifest.engines.node.replace('>=', '')
  if (process.versions.node.localeCompare(needed, 'en', { numeric: true }) >= 0) return
  fail(`Belay needs Node ${needed} or later, and this is ${process.versions.node}. See https://nodejs.org.`)
}

export async function installMissingDependencies({ development }) {
  const names = Object.keys({ ...manifest.dependencies, ...(development ? manifest.devDependencies : {}) })
  const complete = () => names.every((name) => existsSync(join(root, 'node_modules', name, 'package.json')))
  if (!existsSync(lock) && complete()) return

  const installed = await whileLocked((interrupted) => (complete() && !interrupted) || install())
  if (!installed) fail('The dependencies could not be installed. Put right what npm reported, and try again.')
}

/** Builds dist/console unless it was built from these very sources. Returns whether it is up to date. */
export async function buildConsoleIfStale() {
  const stamp = join(root, 'dist', 'console', '.sources')
  // The console imports the SDK, and through that parts of core.
  const sources = hashOf(['package-lock.json', 'vite.config.ts', ...['console', 'sdk', 'core'].flatMap(inside)])
  const fresh = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === sources
  if (fresh()) return true

  await installMissingDependencies({ development: true })
  return whileLocked(() => {
    if (fresh()) return true
    console.error('Building the console…')
    const vite = join(root, 'node_modules', 'vite', 'bin', 'vite.js')
    // Under a test runner's NODE_ENV, React's slow development build would be bundled.
    const options = { cwd: root, stdio: ['ignore', 2, 2], env: { ...process.env, NODE_ENV: 'production' } }
    if (spawnSync(process.execPath, [vite, 'build'], options).status !== 0) return false
    writeFileSync(stamp, sources)
    return true
  })
}

/** Strips the types from the source into .build/, if that is out of date. Doing so on each import would double a start. */
export async function compileIfStale() {
  const stamp = join(root, '.build', '.sources')
  const { include } = JSON.parse(readFileSync(join(root, 'tsconfig.json'), 'utf8'))
  const entryPoints = include.flatMap(inside).filter((name) => name.endsWith('.ts'))
  const sources = hashOf(['tsconfig.json', ...entryPoints])
  const fresh = () => existsSync(stamp) && readFileSync(stamp, 'utf8') === sources
  if (fresh()) return

  const { buildSync } = await import('esbuild')
  await whileLocked(() => {
    if (fresh()) return
    buildSync({ absWorkingDir: root, entryPoints, outdir: '.build', format: 'esm', target: 'node20' })
    writeFileSync(stamp, sources)
  })
}

function inside(folder) {
  return readdirSync(join(root, folder), { recursive: true }).map((name) => join(folder, name))
}

/** By content, since a clone or a change of branch says nothing through its files' times. */
function hashOf(names) {
  const hash = createHash('sha256')
  for (const name of names.toSorted()) {
    const path = join(root, name)
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) hash.update(`${name}\0`).update(readFileSync(path))
  }
  return hash.digest('hex')
}

/** `npm run api` and `npm run worker` may be started together on a fresh clone. */
async function whileLocked(work) {
  let interrupted = false
  while (!tryLock()) {
    if (!isAbandoned()) await new Promise((resolve) => setTimeout(resolve, 250))
    else {
      interrupted = true
      rmSync(lock, { force: true })
    }
  }
  try {
    return work(interrupted)
  } finally {
    rmSync(lock, { force: true })
  }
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
    if (error.code !== 'EEXIST') fail(`Belay cannot install or build in ${root}: ${error.message}`)
    return false
  }
}

/** A lock that has just gone was released, and one that is empty is still being written unless it is old. */
function isAbandoned() {
  try {
    const holder = readFileSync(lock, 'utf8')
    return holder === '' ? Date.now() - statSync(lock).mtimeMs > 5000 : !isAlive(Number(holder))
  } catch {
    return false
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

if (process.argv[1] && realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  requireSupportedNode()
  if (process.argv[2] !== 'console') installMissingDependencies({ development: true })
  else buildConsoleIfStale().then((built) => built || fail('The console could not be built.'))
}
