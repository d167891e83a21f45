import { fileURLToPath } from 'node:url'
import { modelFromEnvironment } from '../../config/default-model.js'
import { findConfigFile, loadConfig } from '../../config/load.js'
import { readSettings, type Settings } from '../../config/settings.js'
import type { Config } from '../../core/contract/config.js'

export const DEMO_MODEL = 'scripted-demo'
export const MODEL_HINT = 'set BELAY_MODEL, and OPENAI_API_KEY or OPENAI_BASE_URL'

export function exampleFile(path: string): string {
  return fileURLToPath(new URL(`../../../examples/weekly-report/${path}`, import.meta.url))
}

export interface Project {
  settings: Settings
  /** For the user to read. */
  model: string
  /** Whether the bundled example runs on the scripted model. */
  demo: boolean
}

/** The user's own config, else the bundled example. Loading it here stops a bad one before anything starts. */
export async function chooseProject(given: Settings, report: (line: string) => void): Promise<Project> {
  const own = findConfigFile(given)
  const env: Settings['env'] = { ...given.env, BELAY_CONFIG: own ?? exampleFile('belay.config.ts') }
  if (!own && given.model.apiKey && !given.model.baseUrl && !given.model.name) {
    // Many shells export a key for other programs. It should neither be spent nor stop a first look at Belay.
    report('Found OPENAI_API_KEY, but not BELAY_MODEL, so the key is not used.')
    delete env.OPENAI_API_KEY
  }
  const settings = readSettings(env, given.cwd)
  const model = own ? (await loadConfig(settings)).models.default : modelFromEnvironment(settings.model)
  if (model) return { settings, model: model.model, demo: false }
  if (own) return { settings, model: `no default: ${MODEL_HINT}`, demo: false }
  return { settings, model: `${DEMO_MODEL}: a script, not a real model. For a real one, ${MODEL_HINT}.`, demo: true }
}

/** Never named `default`, so that no graph of the user's can run on it by accident. */
export function withDemoModel(config: Config, baseUrl: string): Config {
  const model = { baseUrl, model: DEMO_MODEL, api: 'chat', price: { input: 0, output: 0 } } as const
  // The example's file asks for `default`, so `seedDemo` uploads it changed instead.
  return { ...config, models: { ...config.models, [DEMO_MODEL]: model }, graphs: undefined }
}
