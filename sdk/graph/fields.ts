// Writes each field of a node as a graph file has it.

import { isBuiltGraph } from '../../core/compile/built-graphs.js'
import type { NodeDefinition } from '../../core/compile/format.js'
import type { GraphFunction } from '../../core/contract/built-graph.js'
import { GRAPH_PREFIX } from '../../core/loop/names.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import type { CodeCheck, CodeContext, ToolCall, ToolCheck } from './calls.js'
import { type Declared, type Draft, mapFields } from './draft.js'
import { type Chain, isPlainObject, isReference } from './reference.js'
import { writeSchema } from './schemas.js'

/** The step that a field belongs to. `place` is its id, or where it is in a map. */
export type Site = { draft: Draft; place: string; output: Declared }
type Form = (value: unknown, site: Site) => Json
type KeysOf<T> = T extends unknown ? keyof T : never

export const templated: Form = (value, { draft }) => draft.write(value)

/** For a field in which a graph file has no expressions. */
function plain(value: unknown): Json {
  if (isReference(value)) throw new Error('This is fixed before a run starts, so it cannot be a reference.')
  if (Array.isArray(value)) return value.map(plain)
  return isPlainObject(value) ? mapFields(value, plain) : toJson(value)
}

/** A field without a form is passed on, for the upload to say what is wrong with it. */
export function writeFields(fields: unknown, forms: Record<string, Form>, site: Site): JsonObject {
  return mapFields(fields, (value, name) => {
    try {
      return Object.hasOwn(forms, name) ? (forms[name] as Form)(value, site) : plain(value)
    } catch (error) {
      if (error instanceof Error && !Object.hasOwn(error, 'place')) {
        const place = [site.place, name].filter(Boolean).join('.')
        Object.assign(error, { place, message: `In the graph "${site.draft.name}", at ${place}: ${error.message}` })
      }
      throw error
    }
  })
}

export const fieldsOf =
  (forms: Record<string, Form>): Form =>
  (value, site) =>
    writeFields(value, forms, site)

function itemsOf(value: unknown): unknown[] {
  if (!Array.isArray(value)) throw new Error('A list is needed here.')
  return value
}

const listOf =
  (form: Form): Form =>
  (value, site) =>
    itemsOf(value).map((item) => form(item, site))

/** For a field that may be a function of these variables. */
const seeing =
  (variables: (site: Site) => Record<string, Declared>, form: Form): Form =>
  (value, site) =>
    site.draft.seeing(variables(site), (...references) => form(site.draft.resolve(value, ...references), site))

/** In a file, text here is an expression. Taking it for one would let data become a condition. */
const condition: Form = (value, { draft }) => {
  if (typeof value === 'string') throw new Error('This takes a reference, not text. For an expression, write expr`…`.')
  return draft.write(value)
}

function nameOf(named: unknown): string {
  const name = typeof named === 'object' && named !== null ? Reflect.get(named, 'name') : named
  if (typeof name !== 'string') throw new Error('A definition or a name is needed here.')
  return name
}

const graphName: Form = (graph, { draft }) => {
  if (isBuiltGraph(graph)) draft.subgraphs.add(graph)
  return nameOf(graph)
}
const tools = listOf((tool, site) => (isBuiltGraph(tool) ? GRAPH_PREFIX + graphName(tool, site) : nameOf(tool)))
const node: Form = (value, { draft }) => (typeof value === 'string' ? value : draft.idOf(value))

const feedback: Form = (value, site) =>
  typeof value === 'function' && !isReference(value)
    ? seeing(() => ({ item: {}, index: {} }), templated)(value, site)
    : templated(value, site)
const sendBack = fieldsOf({ back: node, feedback, items: condition })
const target: Form = (value, site) => (isPlainObject(value) ? sendBack(value, site) : node(value, site))
const routes = listOf(fieldsOf({ if: condition, to: target }))

type Code = Pick<CodeCheck, 'args'> & Pick<GraphFunction, 'timeout'> & { run: unknown; written?: unknown }

/** `caller` gets the arguments now, and the function's name once `terms` are known. */
export function declareFunction(caller: JsonObject, code: Code, { draft, place }: Site, terms: () => unknown[]): void {
  const { run, written = run, timeout } = code
  if (typeof written !== 'function' || isReference(written)) throw new Error(`${place} needs a function to run.`)
  if (!isPlainObject(code.args))
    throw new Error(`The arguments of ${place} have to be an object, as in { name: reference }.`)
  const read: Chain[] = []
  const args = mapFields(code.args, (value) => draft.write(value, read))
  const shapes = Object.fromEntries(read.map(({ binding, fields, shape }) => [[binding.variable, ...fields], shape]))
  draft.functions.declared.push({
    caller: Object.assign(caller, { function: '', args }),
    place,
    written,
    run: run as GraphFunction['run'],
    timeout,
    terms: () => [shapes, ...terms()],
  })
}

const ADVICE = { expected: templated, saw: templated, fence: templated }
const otherCheck = fieldsOf({ ...ADVICE, assert: condition, command: templated, judge: templated })

function toolCheck({ tool, args, judge = () => ({}) }: ToolCheck, site: Site): Json {
  const call = { tool: nameOf(tool), args: site.draft.write(args) }
  return { ...call, ...(seeing(() => ({ result: {} }), otherCheck)(judge, site) as JsonObject) }
}

function writeChecks(field: unknown, site: Site): Json {
  return site.draft.seeing({ output: site.output, calls: {} }, (output, calls) => {
    let functions = 0
    const codeCheck = (code: Code, { version, ...advice }: CodeCheck['options']): Json => {
      const check = writeFields(advice, ADVICE, site)
      // A check is known by its position. With the count in its name, one that is added takes no other's calls.
      declareFunction(check, code, { ...site, place: `${site.place}/check${++functions}` }, () => [version, functions])
      return check
    }
    const checks = site.draft.resolve(field, output, calls)
    if (!Array.isArray(checks))
      throw new Error('`checks` is a list, as in [(output) => …], or a function that gives one.')
    return checks.map((check) => {
      if (isReference(check)) throw new Error('A condition becomes a check as { assert: condition }.')
      if (typeof check === 'function') {
        const run = (args: JsonObject, context: CodeContext): unknown => check(args.output, context)
        return codeCheck({ args: { output }, run, written: check }, {})
      }
      if (check?.kind === 'code') return codeCheck(check, check.options)
      return check?.kind === 'tool' ? toolCheck(check, site) : otherCheck(check, site)
    })
  })
}

const writes: Form = (values, { draft }) =>
  mapFields(values, (value, key) => {
    draft.writes.get(key)?.push(draft.shapeOf(value))
    return draft.write(value)
  })

const undo: Form = (call, site) => {
  const { tool, args } = (call ?? {}) as Partial<ToolCall>
  return writeFields({ tool, args }, { tool: nameOf, args: templated }, site)
}
const persona = { instructions: templated, tools }

/** The compiler asks for a line here when the format gains a field: `templated` if it may hold expressions. */
export const NODE_FIELDS: Record<KeysOf<NodeDefinition>, Form> & Record<string, Form> = {
  type: plain,
  description: plain,
  if: condition,
  checks: writeChecks,
  retry: plain,
  timeout: plain,
  onError: seeing(
    () => ({ error: {} }),
    (value, site) => (Array.isArray(value) ? routes(value, site) : target(value, site)),
  ),
  onReject: seeing(() => ({ error: {} }), target),
  gate: seeing(() => ({ args: {}, tool: {} }), templated),
  needs: listOf(node),
  optional: listOf(node),
  writes: seeing(({ output }) => ({ output, calls: {} }), writes),
  ...persona,
  prompt: templated,
  images: templated,
  files: templated,
  model: plain,
  params: plain,
  schema: writeSchema,
  limits: plain,
  memory: plain,
  handoffs: (value, site) => mapFields(value, (handoff) => writeFields(handoff, persona, site)),
  reflect: plain,
  rules: seeing(
    () => ({ args: {}, calls: {}, caller: {}, tool: {} }),
    listOf(fieldsOf({ tool: nameOf, require: condition, if: condition })),
  ),
  tool: nameOf,
  args: templated,
  undo: seeing(() => ({ result: {}, args: {} }), undo),
  value: templated,
  function: plain,
  routes,
  default: target,
  title: templated,
  show: templated,
  over: condition,
  node: plain,
  concurrency: plain,
  tolerate: plain,
  graph: graphName,
  input: templated,
  for: templated,
  event: templated,
  shared: plain,
}
