import { fileURLToPath } from 'node:url'
import { modelFromEnvironment } from '../../config/default-model.js'
import { findConfigFile } from '../../config/find.js'
import { PACKAGE_ROOT } from '../../config/package-root.js'
import { readSettings, type Settings } from '../../config/settings.js'
import type { Config } from '../../core/contract/config.js'
import { withoutStrayKey } from '../project/stray-key.js'

export const DEMO_MODEL = 'scripted-demo'

export function exampleFile(path: string): string {
  return fileURLToPath(new URL(`examples/weekly-report/${path}`, PACKAGE_ROOT))
}

interface ChosenProject {
  settings: Settings
  configFile: string
  /** Whether the bundled example runs on the scripted model. */
  demo: boolean
}

/** The user's own config, else the bundled example. */
export function chooseProject(given: Settings): ChosenProject {
  const own = findConfigFile(given)
  const configFile = own ?? exampleFile('belay.config.ts')
  const settings = readSettings({ ...given.env, BELAY_CONFIG: configFile }, given.cwd)
  return { settings, configFile, demo: !own && !modelFromEnvironment(withoutStrayKey(settings).model) }
}

/** Never named `default`, so that no graph of the user's can run on it by accident. */
export function withDemoModel(config: Config, baseUrl: string): Config {
  const model = { baseUrl, model: DEMO_MODEL, api: 'chat', price: { input: 0, output: 0 } } as const
  return { ...config, models: { ...config.models, [DEMO_MODEL]: model } }
}
