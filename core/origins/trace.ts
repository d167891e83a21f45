// Follows a value back through a run: through templates, steps' outputs and agents' conversations, to its source.
// A model's words are never a source. What a model has passed on is looked for in what that model was sent.

import { outputOf } from '../engine/outcome.js'
import { childrenOf, innerPlanOf } from '../engine/tree.js'
import { ExpressionError } from '../expression/evaluate.js'
import { readsIn, resolveRead } from '../expression/reads.js'
import type { Read, Scope, Template } from '../expression/types.js'
import { asText, own } from '../values/json.js'
import { formatPath, type Path } from '../values/path.js'
import { fromConversation } from './conversation.js'
import { unlessReadBack } from './read-back.js'
import { childNamed, graphAround, renderAt, scopeAt, type TemplatePlace, writesTo } from './scope.js'
import { type Found, firstSource, GRAPH, PERSON, type Place, type Search, UNKNOWN } from './search.js'

/** The token that is looked for, and where it stands in the value at hand. */
export type Sought = { token: string; path: Path }

export function inResultOf(tool: string, path: Path): Found {
  return { from: 'tool', tool, at: formatPath(path) || undefined }
}

/** Where a step had the token from, which it has put in a call's arguments. */
export async function fromArguments(search: Search, at: Place, token: string): Promise<Found> {
  const { step } = at.cursor
  if (await search.wasTyped(at, token)) return PERSON
  if (step.type === 'agent') return fromAgent(search, at, token)
  // It may have been a check's call, or one of an earlier visit.
  const isInArgs = step.type === 'tool' && search.holds(await renderAt(at, step.args), token)
  return isInArgs ? fromRendering(search, at, step.args, token) : UNKNOWN
}

function fromResult(search: Search, at: Place & { callId?: string }, tool: string, sought: Sought): Promise<Found> {
  const { token, path } = sought
  const result = inResultOf(tool, path)
  return unlessReadBack(search, at, { token, result }, (storer) => fromArguments(search, storer, token))
}

/** `head` is the last message that its model had written by then. */
export function fromAgent(
  search: Search,
  at: Place,
  token: string,
  head: string | null | undefined = at.cursor.state.frame?.conversation?.head,
): Promise<Found> {
  if (!head) return Promise.resolve(UNKNOWN)
  const onwards = { fromRendering, fromOutput, fromResult }
  return search.once(at, ['agent', head, token], () => fromConversation(search, at, head, token, onwards))
}

/** For a template that may not give the token at all. */
async function fromRendering(search: Search, at: TemplatePlace, template: Template, token: string): Promise<Found> {
  search.step()
  try {
    const path = search.find(await renderAt(at, template), token)
    return path && (await fromTemplate(search, at, template, { token, path }))
  } catch (error) {
    // What it reads has changed since, as it can after a send-back.
    if (error instanceof ExpressionError) return UNKNOWN
    throw error
  }
}

/** For a template that is known to have given the token. */
export async function fromTemplate(
  search: Search,
  at: TemplatePlace,
  template: Template,
  sought: Sought,
): Promise<Found> {
  const { token, path } = sought
  const [first, ...rest] = path
  if ('literal' in template) return GRAPH
  if ('list' in template || 'object' in template) {
    const part = 'list' in template ? template.list[Number(first)] : new Map(template.object).get(String(first))
    return part && fromTemplate(search, at, part, { token, path: rest })
  }
  if ('text' in template) {
    const parts = template.text.map((part): Template => (typeof part === 'string' ? { literal: part } : part))
    const giving: Template[] = []
    for (const part of parts) if (search.holds(await renderAt(at, part), token)) giving.push(part)
    if (giving.length > 0) return firstSource(giving, (part) => fromRendering(search, at, part, token))
  }

  const reads = readsIn(template)
  const scope = await scopeAt(at, reads)
  const holding = reads.filter((read) => search.find(resolveRead(read, scope), token, path))
  if (holding.length > 0) return firstSource(holding, (read) => fromRead(search, at, read, scope, sought))
  if (reads.some(([variable]) => variable === 'calls')) return fromAgent(search, at, token)
  return workedOut(search, at, reads, scope, 'expression' in template && search.holds(template.expression, token))
}

/**
 * What an expression has made, such as a sum, is the graph's only if all that went into it has a source. `isWritten` if
 * the value stands in the expression, so that a model's word can only have chosen it.
 */
async function workedOut(
  search: Search,
  at: TemplatePlace,
  reads: Read[],
  scope: Scope,
  isWritten: boolean,
): Promise<Found> {
  for (const read of reads) {
    const value = resolveRead(read, scope) ?? null
    const isFieldName = (token: string, path: Path): boolean => path.length > 0 && search.holds(path.at(-1), token)
    const tokens = [...search.index(value)].filter(([token, path]) => /\d/.test(token) || !isFieldName(token, path))
    // Words count where they are the whole value, which may be part of an id, or all that it holds.
    const wordsCount = !isWritten && (typeof value === 'string' || !tokens.some(([token]) => /\d/.test(token)))
    for (const [token, path] of tokens) {
      if (!wordsCount && !/\d/.test(token)) continue
      const found = await fromRead(search, at, read, scope, { token, path })
      if (found === undefined || found.from === 'unknown') return found
    }
  }
  return GRAPH
}

async function fromRead(search: Search, at: TemplatePlace, read: Read, scope: Scope, sought: Sought): Promise<Found> {
  search.step()
  const { run, cursor } = at
  const { token } = sought
  const [variable, ...steps] = read
  const value = resolveRead(read, scope) ?? null
  const chain = steps.map((step) => (Array.isArray(step) ? resolveRead(step, scope) : step)) as Path
  const path = [...chain, ...(search.find(value, token, sought.path) ?? [])]
  const [name, ...rest] = path
  switch (variable) {
    case 'input':
      return fromInput(search, { run, cursor: graphAround(at) }, { token, path })
    case 'nodes': {
      const node = childNamed(graphAround(at), name)
      return node && fromOutput(search, { run, cursor: node }, { token, path: rest })
    }
    case 'output':
      return fromOutput(search, at, { token, path })
    case 'state':
      return fromState(search, at, String(name), token)
    case 'item': {
      const map = cursor.parent
      if (map?.step.type !== 'map') return undefined
      const inList = { token, path: [cursor.state.index ?? 0, ...path] }
      return fromTemplate(search, { run, cursor: map }, { expression: map.step.over }, inList)
    }
    case 'feedback':
    case 'errors':
      return (await search.quotesPerson(at, asText(value), token)) ? PERSON : undefined
    default:
      return GRAPH
  }
}

async function fromInput(search: Search, graph: Place, { token, path }: Sought): Promise<Found> {
  const { run, cursor } = graph
  if (cursor.role === 'root') return { from: 'input', at: formatPath(path) || undefined }
  const { step, state, parent } = cursor
  if (step.type !== 'graph') return undefined
  const given = state.call ? await run.unpack(state.call.input) : await renderAt(graph, step.input)
  if (!search.find(given, token, path)) return { from: 'default' }
  if (cursor.role !== 'call') return fromTemplate(search, graph, step.input, { token, path })
  const agent = { run, cursor: parent }
  return (await search.wasTyped(agent, token)) ? PERSON : fromAgent(search, agent, token)
}

async function fromState(search: Search, at: TemplatePlace, key: string, token: string): Promise<Found> {
  const all = await writesTo(at, key)
  const reducer = own(innerPlanOf(graphAround(at)).state, key)?.reducer
  const trace = async ({ writer, write }: (typeof all)[number], wanted: string): Promise<Found> => {
    const template = writer.role === 'node' ? own(writer.step.writes, key) : undefined
    const [place, path] = [{ run: at.run, cursor: writer }, search.find(write, wanted)]
    if (!template || !path) return undefined
    return search.once(place, ['write', key, wanted], () =>
      fromTemplate(search, place, template, { token: wanted, path }),
    )
  }
  if (reducer !== 'sum') return firstSource(reducer === 'replace' ? all.slice(-1) : all, (each) => trace(each, token))
  for (const each of all.filter(({ write }) => write !== null)) {
    const found = await trace(each, String(each.write))
    if (found === undefined || found.from === 'unknown') return found
  }
  return GRAPH
}

function fromOutput(search: Search, at: Place, sought: Sought): Promise<Found> {
  const { run, cursor } = at
  const { step, state } = cursor
  const { token, path } = sought
  const [first, ...rest] = path
  const inner = (child: Place['cursor'] | undefined): Promise<Found> | undefined =>
    child && fromOutput(search, { run, cursor: child }, { token, path: rest })

  return search.once(at, ['output', token, path], async () => {
    if (step.type === 'approval' || (await search.wasAnswered(at, await run.unpack(outputOf(state.outcome)))))
      return PERSON
    switch (step.type) {
      case 'agent':
        return fromAgent(search, at, token)
      case 'value':
        return fromTemplate(search, at, step.value, sought)
      case 'tool':
        if (await search.wasTyped(at, token)) return PERSON
        // A result that repeats an argument is no better a source than the argument was.
        if (search.holds(await renderAt(at, step.args), token)) return fromRendering(search, at, step.args, token)
        return fromResult(search, at, step.tool, sought)
      case 'code': {
        if (search.holds(await renderAt(at, step.args), token)) return fromRendering(search, at, step.args, token)
        const reads = readsIn(step.args)
        return workedOut(search, at, reads, await scopeAt(at, reads), false)
      }
      case 'map':
        return inner(childrenOf(cursor, ({ index }) => index === first)[0])
      case 'graph': {
        const { output } = innerPlanOf(cursor)
        return output ? fromTemplate(search, { ...at, inside: true }, output, sought) : inner(childNamed(cursor, first))
      }
      case 'wait':
        return { from: 'input' }
      case 'router':
        return GRAPH
    }
  })
}
