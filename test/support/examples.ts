import { resolve } from 'node:path'
import { beforeAll, vi } from 'vitest'
import { importConfig } from '../../config/import-config.js'
import { eventually } from './api-client.js'
import { useBelay } from './belay.js'

/**
 * Runs a Belay on the config of `examples/<name>`, and waits until it has saved `graph`.
 * `prepare(modelUrl)` may give the `env` that the config is read in, and `models` in place of its own.
 */
export function useExample(name, graph, prepare = () => ({})) {
  const belay = useBelay(async (modelUrl) => {
    const { env = {}, ...changes } = await prepare(modelUrl)
    for (const [variable, value] of Object.entries(env)) vi.stubEnv(variable, value)
    const config = await importConfig(resolve('examples', name, 'belay.config.ts'))
    vi.unstubAllEnvs()
    const graphs = [config.graphs]
      .flat()
      .map((each) => (typeof each === 'string' ? resolve('examples', name, each) : each))
    return { ...config, ...changes, graphs }
  })
  beforeAll(() => eventually(async () => (await belay.request('GET', `/v1/graphs/${graph}`)).status === 200))
  return belay
}
