// What a search for a value's origin works with.

import type { Approval } from '../contract/approval.js'
import type { Source } from '../contract/origin.js'
import type { Cursor } from '../engine/tree.js'
import type { NamedFile } from '../loop/message.js'
import { canonicalJson, type Json, type JsonObject } from '../values/json.js'
import { Finder } from './finder.js'
import { tokenOf } from './tokens.js'

/** One of an agent's calls, with the arguments that it ran with. `said` is what the model was told in a result's place. */
export type HeardCall = {
  kind: 'call'
  id: string
  tool: string
  args: JsonObject
  edited: boolean
  said?: string
  /** For a long result: the parts of it that the model has read. */
  pages?: string[]
  result(): Promise<Json>
}
/** Something that a model was sent, which leaves out its own replies. A `notice` is from Belay, such as feedback. */
export type Heard = { runId: string; origin: string; files?: NamedFile[] } & (
  | { kind: 'task' | 'message' | 'notice'; text: string }
  | HeardCall
)
/** `isCut` if the conversation reaches further back. */
export type Hearing = { heard: Heard[]; isCut: boolean }

/** `callId` is that of an agent's call. `args` may be packed. */
export type MadeCall = { nodeKey: string; callId?: string; tool: string; args: Json }

export type TracedRun = {
  id: string
  origin: string
  root: Cursor
  input(): Promise<Json>
  unpack(value: Json): Promise<Json>
  /** The approvals that people have decided at a step. */
  decidedAt(key: string): Promise<Approval[]>
  /** Those whose comments may have been passed on as feedback. */
  sentBack(): Promise<Approval[]>
  /** The last calls that have given a result in it and the runs of its origin, oldest first. */
  latestCalls(): Promise<MadeCall[]>
}

/** What is stored. Each is asked for many times, and has to remember its answers. */
export type Records = {
  /** Undefined if it has been deleted. */
  run(id: string): Promise<TracedRun | undefined>
  hearing(head: string): Promise<Hearing>
  /** Empty for a file that has no text, and undefined if it is gone or could not be read in time. */
  textOf(fileId: string): Promise<string | undefined>
}

export type Place = { run: TracedRun; cursor: Cursor }
/** Where a value came from, or undefined if it has no source. */
export type Found = Source | undefined

export const PERSON: Source = { from: 'person' }
export const GRAPH: Source = { from: 'graph' }
export const UNKNOWN: Source = { from: 'unknown' }

export class Search extends Finder {
  /** Set while it asks where a stored value came from, which may lead back to the result that is in doubt. */
  isAtStorer = false
  private readonly answers = new Map<string, Found>()

  constructor(readonly records: Records) {
    super()
  }

  /** Asks each question once. One that leads back to itself, as it can around a send-back, finds nothing that way. */
  async once({ run, cursor }: Place, question: Json[], answer: () => Promise<Found>): Promise<Found> {
    const key = canonicalJson([run.id, cursor.key, this.isAtStorer, ...question])
    if (!this.answers.has(key)) {
      this.step()
      this.answers.set(key, undefined)
      try {
        this.answers.set(key, await answer())
      } catch (error) {
        this.answers.delete(key)
        throw error
      }
    }
    return this.answers.get(key)
  }

  /** Whether a person typed the token into the arguments of a call at this step. */
  async wasTyped({ run, cursor }: Place, token: string): Promise<boolean> {
    const origins = (await run.decidedAt(cursor.key)).flatMap((approval) => approval.origins?.values ?? [])
    return origins.some(({ from, value }) => from === 'person' && tokenOf(value) === token)
  }

  /** Whether a person gave this in the place of a result. */
  async wasAnswered({ run, cursor }: Place, result: Json): Promise<boolean> {
    const answered = (await run.decidedAt(cursor.key)).filter(({ status }) => status === 'answered')
    return answered.some(({ decisions }) => canonicalJson([decisions.at(-1)?.value]) === canonicalJson([result]))
  }

  /** Whether Belay's text passes on a comment that holds the token. One that repeats a refused value does not count. */
  async quotesPerson({ run }: Place, text: string, token: string): Promise<boolean> {
    return (await run.sentBack()).some(({ args, decisions }) => {
      const { comment = '' } = decisions.at(-1) ?? {}
      const isQuoted = text.includes(comment) || text.includes(JSON.stringify(comment).slice(1, -1))
      return this.holds(comment, token) && isQuoted && !this.holds(args, token)
    })
  }
}

/** The first source that the items lead to. The graph's own text is the last resort, as it holds numbers by chance. */
export async function firstSource<Item>(items: Iterable<Item>, trace: (item: Item) => Promise<Found>): Promise<Found> {
  let fallback: Found
  for (const item of items) {
    const found = await trace(item)
    if (found !== undefined && found.from !== 'graph' && found.from !== 'unknown') return found
    if (found !== undefined && fallback?.from !== 'graph') fallback = found
  }
  return fallback
}
