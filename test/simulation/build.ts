// Bundles the simulation with the production code, with stand-ins for Temporal, time and the model gateway.

import { readFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { compileFunction } from 'node:vm'
import { build } from 'esbuild'
import { FAULTS } from './faults.js'

const HERE = fileURLToPath(new URL('.', import.meta.url))
const ROOT = join(HERE, '../..')

const STAND_INS = [
  [/^@temporalio\/workflow$/, 'temporal/workflow-api.ts'],
  [/^@temporalio\/activity$/, 'temporal/activity-api.ts'],
  [/^node:(timers\/promises|crypto|async_hooks)$/, 'node-modules.ts'],
  [/^\.\/parsers\.js$/, 'world/parsers.ts'],
  [/\/show-run\.js$/, 'show-run.ts'],
  [/\/models\/gateway\.js$/, 'world/model.ts'],
]

/** No drawn run is large enough to reach these limits, so a history can lower them. `limitOf` is in globals.ts. */
const LOWERED_LIMITS = [
  ['store/log.ts', '> SNAPSHOT_AFTER', 15],
  ['workflows/launcher.ts', '> COST_PER_TASK', 6000],
  ['workflows/dispatcher.ts', '< MAX_IN_FLIGHT', 3],
  ['workflows/dispatcher.ts', '< BUSY_IN_FLIGHT', 1],
].map(([file, find, low]) => ({ file, find, replace: find.replace(/\w+/, `limitOf($&, ${low})`) }))

async function applyPatches(patches) {
  const sources = new Map()
  for (const { file, find, replace } of patches) {
    const path = join(ROOT, file)
    const parts = (sources.get(path) ?? (await readFile(path, 'utf8'))).split(find)
    if (parts.length !== 2)
      throw new Error(
        `The simulation patches "${find}" in ${file}, which has it ${parts.length - 1} times. Update the patch.`,
      )
    sources.set(path, parts.join(replace))
  }
  return sources
}

/** The exports of simulate.ts, with a module state of their own. `fault` names one of the FAULTS to put back. */
export async function buildSimulation(fault) {
  if (fault !== undefined && !Object.hasOwn(FAULTS, fault))
    throw new Error(`There is no fault "${fault}". The faults are ${Object.keys(FAULTS).join(', ')}.`)
  const patched = await applyPatches([...LOWERED_LIMITS, ...(fault === undefined ? [] : [FAULTS[fault]])])
  const setup = (bundler) => {
    for (const [filter, file] of STAND_INS) {
      const path = join(HERE, file)
      bundler.onResolve({ filter }, ({ importer }) => (importer === path ? undefined : { path }))
    }
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
      patched.has(path) ? { contents: patched.get(path), loader: 'ts' } : undefined,
    )
  }
  const { outputFiles } = await build({
    entryPoints: [join(HERE, 'simulate.ts')],
    inject: [join(HERE, 'globals.ts')],
    plugins: [{ name: 'simulation', setup }],
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'cjs',
    write: false,
  })
  const module = { exports: {} }
  const load = compileFunction(outputFiles[0].text, ['module', 'require'], { filename: 'simulation-bundle.js' })
  load(module, createRequire(import.meta.url))
  return module.exports
}
