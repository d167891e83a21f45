import { deadlineOf } from '../activities/tool/timing.js'
import { SetupError } from '../config/error.js'
import { keysIn, type Settings } from '../config/settings.js'
import type { BrowserConfig } from '../core/contract/browser.js'
import type { Config } from '../core/contract/config.js'
import type { ModelConfig } from '../core/contract/model.js'
import type { Catalogue } from '../core/contract/tool.js'
import { secretsOf } from '../core/redaction/configured.js'
import { launchChromium } from '../harness/browser/chromium.js'
import { type Harness, openHarness } from '../harness/harness.js'
import { openDispatcher } from '../harness/http/dispatcher.js'
import type { McpProblem } from '../harness/mcp/mcp.js'
import { type Listing, listModels } from '../harness/models/listing.js'
import { type Probe, probeModel } from '../harness/models/probe.js'
import { createRedactor, type Redactor } from '../harness/redaction/redactor.js'
import { type PolicyProblem, policyProblems } from '../harness/tools/policy-problems.js'
import { catalogueOf, isEffectOf } from '../harness/tools/toolbox.js'

export type { Ability } from '../harness/models/probe.js'

export type Inspection = {
  catalogue: Catalogue
  mcpProblems: McpProblem[]
  policyProblems: PolicyProblem[]
  sandboxProblem: string | undefined
  /** The effect that can keep a stopping worker waiting the longest. */
  slowestEffect: { tool: string; ms: number } | undefined
}

function noStore(): never {
  throw new Error('A harness that is only inspected has no database.')
}

function openWithoutStore(settings: Settings, config: Config, redactor: Redactor): Harness {
  try {
    return openHarness(config, {
      ...settings,
      blobsOf: noStore,
      browserSessions: { table: { names: noStore, read: noStore, write: noStore }, secret: '' },
      redactor,
      onServerOutput: () => {},
    })
  } catch (cause) {
    throw SetupError.because(config.file ?? 'The config', cause)
  }
}

/** What a worker with this config would publish. It asks the MCP servers for their tools, and calls none. */
export async function inspect(settings: Settings, config: Config): Promise<Inspection> {
  const redactor = createRedactor({ secrets: secretsOf(config, [settings.databaseUrl], keysIn(settings)), key: '' })
  const harness = openWithoutStore(settings, config, redactor)
  try {
    const [{ specs, problems }, sandboxProblem] = await Promise.all([
      harness.toolbox.list([]),
      harness.sandbox?.problem(),
    ])
    const [slowestEffect] = specs
      .filter((spec) => isEffectOf(harness.toolbox.find(spec) ?? { spec, workspace: 'none' }))
      .map(({ name, timeoutMs }) => ({ tool: name, ms: deadlineOf(timeoutMs) }))
      .sort((a, b) => b.ms - a.ms)
    return {
      catalogue: catalogueOf(config, specs),
      mcpProblems: problems.map((each) => ({
        ...each,
        message: redactor.hideSecrets(each.message),
      })),
      policyProblems: policyProblems(config.policies, specs),
      sandboxProblem,
      slowestEffect,
    }
  } finally {
    await harness.close()
  }
}

/** Why a worker could not use the browser that the config asks for. It starts Chromium to find out. */
export function browserProblem({ env }: Settings, browser: BrowserConfig): Promise<string | undefined> {
  return launchChromium(browser, env).then(
    async (chromium) => void (await chromium.close()),
    ({ message }: Error) => message,
  )
}

export interface ModelInspector {
  list(model: ModelConfig, signal: AbortSignal): Promise<Listing>
  /** Makes real calls, which cost a little. */
  probe(model: ModelConfig): Promise<Probe>
  close(): Promise<void>
}

/** Reaches models as a worker would. */
export function openModelInspector({ env }: Settings): ModelInspector {
  try {
    const dispatcher = openDispatcher(env)
    return {
      list: (model, signal) => listModels(model, { signal, dispatcher }),
      probe: (model) => probeModel(model, { signal: new AbortController().signal, dispatcher }),
      close: () => dispatcher.destroy(),
    }
  } catch (cause) {
    throw SetupError.because('The proxy cannot be used', cause)
  }
}
