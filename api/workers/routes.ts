import { functionsCalledBy } from '../../core/compile/functions.js'
import { usesOf } from '../../core/compile/uses.js'
import { Dependencies, MOST_RUN_IDS, type RunGroup } from '../../core/contract/dependencies.js'
import { readCatalogue } from '../../store/installation.js'
import { listProgramsInUse } from '../../store/programs.js'
import type { ApiContext, App } from '../context.js'
import { replies } from '../http/parameters.js'

export function dependencyRoutes(app: App, { database, library }: ApiContext): void {
  const schema = {
    tags: ['Service'],
    summary: 'The tools and models that unfinished runs may still call',
    response: replies({ 200: Dependencies }),
  }
  app.get('/v1/dependencies', { config: { access: ['admin'] }, schema }, async () => {
    const groups: RunGroup[] = []
    for (const { id, runs, runIds } of await listProgramsInUse(database, MOST_RUN_IDS)) {
      const { program, version } = await library.pinned(id)
      const tools = Object.values(program.tools).map(({ name, risk, input }) => ({ name, risk, input }))
      const models = [...new Set(Object.values(program.graphs).flatMap((plan) => usesOf(plan).models))]
      const functions = Object.values(program.graphs).flatMap(functionsCalledBy)
      groups.push({
        graph: program.root,
        version,
        runs,
        runIds,
        tools,
        models,
        ...(functions.length > 0 && { functions }),
      })
    }
    return { groups, policies: (await readCatalogue(database))?.policies ?? [] }
  })
}
