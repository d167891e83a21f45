import { describeFileProblem, saveGraphs } from '../api/graphs/folder.js'
import { SetupError } from '../config/error.js'
import { resolveConfig } from '../config/load.js'
import { readTestSettings } from '../config/test-settings.js'
import type { Config } from '../core/contract/config.js'
import { readCatalogue } from '../store/installation.js'
import { install } from './installation.js'
import { modelsForTest } from './models.js'
import { keysForTest } from './people.js'
import { RunningBelay } from './running-belay.js'
import { checkStubs, keepOffOwnDatabase, stubbing } from './stubs.js'
import type { TestBelay, TestConfig } from './types.js'
import { Witness } from './witness.js'

/** Starts a Belay for a test, on the real engine. It shares nothing with any other, and has to be closed. */
export async function testBelay({ stubs = {}, ...written }: TestConfig = {}): Promise<TestBelay> {
  const test = readTestSettings()
  const given = resolveConfig(written, test.settings)
  keepOffOwnDatabase(given, stubs, test.ownDatabaseUrl)
  const witness = new Witness()
  const keys = keysForTest(given)
  const config: Config = {
    ...given,
    models: modelsForTest(given.models, test.record, witness),
    keys: [...given.keys, keys.own, keys.delegate],
    // These would reach real people and services.
    channels: {},
    webhooks: {},
    oidc: undefined,
  }
  const api = await install(test, config, stubbing(stubs, witness.fail))
  try {
    const { database } = api.context
    checkStubs(stubs, (await readCatalogue(database))?.tools ?? [])
    const problems = await saveGraphs(database, config.graphs)
    if (problems.length > 0) throw new SetupError(problems.map(describeFileProblem).join('\n'))
    return new RunningBelay(api, { keys, witness, graphs: config.graphs })
  } catch (error) {
    await api.stop()
    throw error
  }
}
