// Looks for a value in what an agent's model had been sent, the newest first.

import { childrenOf } from '../engine/tree.js'
import type { Template } from '../expression/types.js'
import { ASK_USER, GRAPH_PREFIX, HANDOFF_PREFIX } from '../loop/names.js'
import { own } from '../values/json.js'
import type { Path } from '../values/path.js'
import { mayStore } from './read-back.js'
import { stepByKey } from './scope.js'
import {
  type Found,
  firstSource,
  type Heard,
  type HeardCall,
  PERSON,
  type Place,
  type Search,
  UNKNOWN,
} from './search.js'

/** How the search goes on outside the conversation. */
type Onwards = {
  fromRendering(search: Search, at: Place, template: Template, token: string): Promise<Found>
  fromOutput(search: Search, at: Place, sought: { token: string; path: Path }): Promise<Found>
  fromResult(
    search: Search,
    at: Place & { callId?: string },
    tool: string,
    sought: { token: string; path: Path },
  ): Promise<Found>
}

/** It gives back what models have written. */
const READ_NOTES = 'read_notes'
/** Reading another run of the thread counts as this many steps. */
const COST_OF_RUN = 100

export async function fromConversation(
  search: Search,
  agent: Place,
  head: string,
  token: string,
  onwards: Onwards,
): Promise<Found> {
  const { heard, isCut } = await search.records.hearing(head)
  const { step, key, program } = agent.cursor

  /** Goes on from the agent as it was in the run where this was said, which may be an earlier one of its thread. */
  async function whereSaid({ runId, origin }: Heard, trace: (at: Place) => Promise<Found>): Promise<Found> {
    if (origin === agent.run.origin) return trace(agent)
    search.step(COST_OF_RUN)
    const run = await search.records.run(runId)
    const cursor = run && stepByKey(run.root, key)
    return run && cursor ? trace({ run, cursor }) : UNKNOWN
  }

  async function fromNotice(item: Heard, text: string): Promise<Found> {
    if (!search.holds(text, token)) return undefined
    return whereSaid(item, async (at) => ((await search.quotesPerson(at, text, token)) ? PERSON : undefined))
  }

  /** A result that repeats its call's argument is no source, and nor is one that may read back what a call stored. */
  function isEcho(call: Heard & HeardCall): boolean {
    const mayHaveStored = (earlier: Heard): boolean =>
      earlier.kind === 'call' &&
      earlier.said === undefined &&
      earlier.tool !== ASK_USER &&
      mayStore(earlier.tool, own(program.tools, earlier.tool)?.risk) &&
      search.holds(earlier.args, token)
    return search.holds(call.args, token) || heard.slice(0, heard.indexOf(call)).some(mayHaveStored)
  }

  async function fromResult(call: Heard & HeardCall): Promise<Found> {
    if (call.said !== undefined) return search.holds(call.args, token) ? undefined : fromNotice(call, call.said)
    if (call.tool === READ_NOTES || call.pages?.every((page) => !search.holds(page, token))) return undefined
    const result = await call.result()
    const path = search.find(result, token)
    if (path === undefined || call.tool === ASK_USER) return path && PERSON
    const echoes = isEcho(call)
    return whereSaid(call, async (at) => {
      if (await search.wasAnswered(at, result)) return PERSON
      if (echoes) return undefined
      if (!call.tool.startsWith(GRAPH_PREFIX))
        return onwards.fromResult(search, { ...at, callId: call.id }, call.tool, { token, path })
      const [cursor] = childrenOf(at.cursor, (state) => state.call?.label.endsWith(`[${call.id}]`) === true)
      return cursor ? onwards.fromOutput(search, { run: at.run, cursor }, { token, path }) : UNKNOWN
    })
  }

  async function fromHeard(item: Heard): Promise<Found> {
    if (item.kind === 'call') {
      const isInEdit = item.edited && search.holds(item.args, token)
      const typed =
        isInEdit && (await whereSaid(item, async (at) => ((await search.wasTyped(at, token)) ? PERSON : undefined)))
      return typed || fromResult(item)
    }
    if (item.kind === 'notice') return fromNotice(item, item.text)
    if (!search.holds(item.text, token)) return undefined
    if (item.kind === 'message') return PERSON
    return whereSaid(item, async (at) => {
      const { step } = at.cursor
      return step.type === 'agent' ? onwards.fromRendering(search, at, step.prompt, token) : UNKNOWN
    })
  }

  /** A value in a document is from wherever that document's reference is from. */
  async function fromFiles(item: Heard): Promise<Found> {
    if (item.kind === 'call' && item.files !== undefined && isEcho(item)) return undefined
    return firstSource(item.files ?? [], async ({ id }) => {
      const text = await search.records.textOf(id)
      if (text === undefined) return UNKNOWN
      if (!search.holds(text, token)) return undefined
      return whereSaid(item, async (at) => {
        const { step } = at.cursor
        if (item.kind !== 'call')
          return step.type === 'agent' && step.files ? onwards.fromRendering(search, at, step.files, id) : UNKNOWN
        if (item.tool === ASK_USER) return PERSON
        const path = search.find(await item.result(), id)
        if (path === undefined || item.tool.startsWith(GRAPH_PREFIX)) return UNKNOWN
        return onwards.fromResult(search, { ...at, callId: item.id }, item.tool, { token, path })
      })
    })
  }

  const handoffs = heard.flatMap((item) =>
    item.kind === 'call' && item.said === undefined && step.type === 'agent' && item.tool.startsWith(HANDOFF_PREFIX)
      ? (own(step.handoffs, item.tool.slice(HANDOFF_PREFIX.length)) ?? [])
      : [],
  )
  const instructions =
    step.type === 'agent' ? [step, ...new Set(handoffs)].flatMap((each) => each.instructions ?? []) : []
  const found = await firstSource([...heard.toReversed(), ...instructions], (item) =>
    'kind' in item
      ? firstSource([fromHeard, fromFiles], (trace) => trace(item))
      : onwards.fromRendering(search, agent, item, token),
  )
  return found ?? (isCut ? UNKNOWN : undefined)
}
