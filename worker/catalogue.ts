import type { Services } from '../activities/services.js'
import type { Catalogue } from '../core/contract/tool.js'
import { policyProblems } from '../harness/tools/policy-problems.js'
import { catalogueOf } from '../harness/tools/toolbox.js'
import { readCatalogue } from '../store/installation.js'

/** `refresh` asks the MCP servers again. */
export type Publication = { ownQueue: string; refresh(): Promise<void> }

/** Tells the API and the other workers what this one can do. */
export async function publish(services: Services, sharedQueue: string): Promise<Publication> {
  const { config, database, harness, log, roster } = services
  let warned = new Set<string>()
  let known = (await readCatalogue(database))?.tools ?? []
  const list = async (): Promise<Catalogue> => {
    const { specs, problems } = await harness.toolbox.list(known)
    const warnings = [...problems, ...policyProblems(config.policies, specs)]
    for (const { message, ...about } of warnings) if (!warned.has(message)) log.warn(about, message)
    warned = new Set(warnings.map(({ message }) => message))
    known = specs
    return catalogueOf(config, specs)
  }
  return { ownQueue: await roster.join(sharedQueue, await list()), refresh: async () => roster.update(await list()) }
}
