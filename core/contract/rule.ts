import type { Caller } from './identity.js'

/** A tool's arguments or result. */
// biome-ignore lint/suspicious/noExplicitAny: Only a rule's author knows the shapes of the tools that it reads.
type Data = any

/** A call that has given a result, with the arguments that it ran with. */
export type SeenCall = { tool: string; args: Data; result: Data }

/** `calls` are oldest first, and each is frozen. */
export type RuleInput = { tool: string; args: Data; calls: SeenCall[]; caller: Caller }

/** Only `true` lets the call through. Text is the reason why not. */
export type RuleFunction = (input: RuleInput) => boolean | string

/** What has to hold before a call is made, or anyone is asked about it. */
export type Rule = {
  /** A name or a glob. */
  tool: string
  require: string | RuleFunction
  /** What a call has to be like, in words that an agent can act on and an approver can read. */
  expected: string
  /** What gates, events and stats call it. By default `expected`. */
  name?: string
  /** The rule applies only to the calls that this holds for. */
  if?: string
}

/** A rule in a graph or a lesson, where it has to be JSON. */
export type WrittenRule = Rule & { require: string }
