import { digest } from '../../core/values/digest.js'
import { isJsonObject, type Json } from '../../core/values/json.js'
import type { GraphBuilder, TypedGraph } from './builder.js'
import { Draft } from './draft.js'
import { fieldsOf, type Site, templated, writeFields } from './fields.js'
import { refuseMisuse } from './misuse.js'
import type { GraphOptions, State, StateValues } from './options.js'
import { referenceTo, refusingUnused } from './reference.js'
import { type Accepted, type Completed, outlineOf, type Schema, writeInputSchema } from './schemas.js'
import { methodsOf } from './steps.js'
import { member, PRIMARY } from './syntax.js'
import type { AnyValue, Resolved, Untyped } from './values.js'

// biome-ignore lint/suspicious/noConfusingVoidType: A function without a result is typed so.
type Nothing = void
type Defined = Pick<TypedGraph, 'definition' | 'outputShape'>
type Build = (builder: Untyped) => unknown

const entryIn = (variable: string, name: string): string => member({ source: variable, precedence: PRIMARY }, name)

function builderOf(draft: Draft, input: unknown, state: Json | undefined): object {
  const nodes = methodsOf((write, [id, ...args]) => {
    if (draft.isBuilt) throw new Error(`The graph "${draft.name}" has been built, so no node can be added to it.`)
    if (typeof id !== 'string')
      throw new Error(`In the graph "${draft.name}", a node needs its id as the first argument.`)
    const reads = new Set<string>()
    const { definition, shape } = write({ draft, place: id, reads }, ...args)
    if (draft.nodes.has(id)) throw new Error(`The graph "${draft.name}" has two nodes with the id "${id}".`)
    draft.nodes.set(id, definition)
    draft.shapes.set(id, shape)
    return referenceTo({ ...draft.declare(entryIn('nodes', id), { shape, reads }), node: id })
  })
  const [visit, feedback, errors] = [draft.declare('visit'), draft.declare('feedback'), draft.declare('errors')]
  const keys = Object.entries(isJsonObject(state) ? state : {})
  function stateAt(key: string, settings: Json): unknown {
    const writes: string[] = []
    draft.writes.set(key, writes)
    return referenceTo(draft.declare(entryIn('state', key), { shape: [settings, writes] }))
  }
  function errorOf(node: unknown): unknown {
    return referenceTo({ ...errors, source: entryIn('errors', draft.idOf(node)) }, errorOf)
  }
  // Each reading makes a new reference, so that one which is only tested shows as unused.
  function getVisit(): unknown {
    return referenceTo({ ...visit }, getVisit)
  }
  function getFeedback(): unknown {
    return referenceTo({ ...feedback }, getFeedback)
  }
  const builder = {
    ...nodes,
    input,
    run: referenceTo(draft.declare('run')),
    state: Object.fromEntries(keys.map(([key, settings]) => [key, stateAt(key, settings)])),
    errorOf,
  }
  return Object.defineProperties(builder, { visit: { get: getVisit }, feedback: { get: getFeedback } })
}

function define(draft: Draft, options: { input?: unknown; workspace?: unknown }, build: Build): Defined {
  const site: Site = { draft, place: '', output: {} }
  const { input: schema } = writeFields({ input: options.input }, { input: writeInputSchema }, site)
  const input = referenceTo(draft.declare('input', { shape: outlineOf(schema) }))
  const settings = writeFields(
    { ...options, input: schema, workspace: draft.resolve(options.workspace, input) },
    { workspace: fieldsOf({ repo: templated, ref: templated }) },
    site,
  )
  const output = draft.resolve(build, builderOf(draft, input, settings.state))
  if (output instanceof Promise) {
    // What it goes on to do fails too, and this error says why.
    output.catch(() => {})
    throw new Error(`The function of the graph "${draft.name}" only declares its nodes, so it cannot be async.`)
  }
  const ending = writeFields({ output }, { output: templated }, site)
  return {
    definition: { name: draft.name, ...settings, nodes: Object.fromEntries(draft.nodes), ...ending },
    // Without an output of its own, a graph gives those of its nodes.
    outputShape: output === undefined ? digest([...draft.shapes]) : draft.shapeOf(output),
  }
}

/**
 * A graph in TypeScript. `build` runs once, now: it declares the nodes, and returns the graph's output.
 * What it handles are references to the values of later runs, not the values.
 */
export function graph<
  Input extends Schema | undefined = undefined,
  S extends State = Record<never, never>,
  Output extends AnyValue | Nothing = Nothing,
>(
  name: string,
  options: GraphOptions<Input, S>,
  build: (g: GraphBuilder<Completed<Input>, StateValues<S>>) => Output,
): TypedGraph<Accepted<Input>, [Output] extends [Nothing] ? Untyped : Resolved<Output>> {
  if (typeof build !== 'function') throw new Error('graph() takes a name, options such as { input }, and a function.')
  const draft = new Draft(name)
  try {
    const built = refusingUnused(() => {
      const defined = define(draft, options, build)
      refuseMisuse(
        name,
        draft.callbacks,
        draft.functions.declared.map(({ written }) => written),
      )
      return defined
    })
    return { name, ...built, functions: draft.functions.name(), subgraphs: [...draft.subgraphs] }
  } finally {
    draft.isBuilt = true
  }
}
