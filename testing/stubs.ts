import type { Services } from '../activities/services.js'
import { SetupError } from '../config/error.js'
import { suggest } from '../core/compile/suggest.js'
import type { Config } from '../core/contract/config.js'
import type { ToolSpec } from '../core/contract/tool.js'
import { stubIn, undoToolsOf } from '../core/evals/trial.js'
import { matchesGlob } from '../core/values/glob.js'
import type { Json } from '../core/values/json.js'
import type { Tool } from '../harness/tools/toolbox.js'
import type { Stubs } from './types.js'

/** A slip in a name would leave the real tool running. */
export function checkStubs(stubs: Stubs, tools: ToolSpec[]): void {
  const names = tools.map(({ name }) => name)
  for (const [pattern, stub] of Object.entries(stubs)) {
    if (stub === undefined) throw new SetupError(`The stub for "${pattern}" is undefined. Give a result or a function.`)
    if (!names.some((name) => matchesGlob(pattern, name)))
      throw new SetupError(`The stub for "${pattern}" matches no tool: ${suggest(pattern, names)}`)
  }
}

export function keepOffOwnDatabase({ sql = {} }: Config, stubs: Stubs, ownUrl: string | undefined): void {
  const [name] = Object.entries(sql).find(([, { url }]) => url === ownUrl) ?? []
  if (name === undefined || stubIn(stubs, 'query_sql') !== undefined) return
  throw new SetupError(
    `sql.${name} is the database in DATABASE_URL, which a test does not touch. Give it another url, or stub query_sql.`,
  )
}

/** A stubbed tool keeps its schemas, risk, gates and undo. None of its own code runs. */
export function stubbing(stubs: Stubs, fail: (error: Error) => void): (tool: Tool, services: Services) => Tool {
  return (tool, { pinned }) => {
    const { name } = tool.spec
    const stub = stubIn(stubs, name)
    if (stub !== undefined) {
      const run = typeof stub === 'function' ? stub : (): Json => stub
      const preparation = stubIn(stubs, tool.preparation?.after ?? name) === undefined ? tool.preparation : undefined
      return { ...tool, run, preparation, reconcile: undefined, poll: undefined, cancel: undefined }
    }
    const run: Tool['run'] = async (args, context) => {
      const { program } = await pinned.of(context.runId)
      const undone = Object.keys(program.tools).find(
        (other) => stubIn(stubs, other) !== undefined && undoToolsOf(program, other).includes(name),
      )
      if (undone === undefined) return tool.run(args, context)
      const error = new Error(
        `"${name}" undoes "${undone}", which is stubbed, so it would take back what never happened. Stub "${name}" too.`,
      )
      fail(error)
      throw Object.assign(error, { retryable: false, outcomeUnknown: false })
    }
    return { ...tool, run }
  }
}
