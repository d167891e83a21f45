import { findConfigFile } from '../../config/find.js'
import { loadConfig } from '../../config/load.js'
import type { Settings } from '../../config/settings.js'
import type { GraphSource } from '../../core/contract/built-graph.js'
import type { Config } from '../../core/contract/config.js'
import { UsageError } from '../exit.js'
import { findGraphs } from './graph-files.js'
import { withoutStrayKey } from './stray-key.js'

export async function loadProjectConfig(settings: Settings): Promise<Config | undefined> {
  return findConfigFile(settings) === undefined ? undefined : loadConfig(withoutStrayKey(settings))
}

/** The graph files at the paths that were given, else the config's graphs. */
export function chooseGraphFiles(paths: string[], config: Config | undefined, cwd: string): GraphSource[] {
  const roots = paths.length > 0 ? paths : (config?.graphs ?? [])
  if (roots.length === 0) throw new UsageError('Name a graph file or folder, or set `graphs` in belay.config.ts.')
  const files = findGraphs(roots, cwd)
  if (files.length === 0) throw new UsageError(`There is no YAML or JSON file in ${roots.join(', ')}.`)
  return files
}
