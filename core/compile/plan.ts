// A compiled graph. Plans are stored and runs in flight hold them, so a field may be added but never reinterpreted.

import type { WrittenRule } from '../contract/rule.js'
import type { Expression, Read, Template } from '../expression/types.js'
import type { JsonObject } from '../values/json.js'

export type Reducer = 'append' | 'merge' | 'sum' | 'union' | 'replace'
export type Budget = { usd?: number; tokens?: number; timeMs?: number }
export type ServedOn = 'chat' | 'mcp'

export interface Plan {
  name: string
  description?: string
  input?: JsonObject
  budget?: Budget
  /** The most runs of this graph that may be under way at once. */
  concurrency?: number
  workspace?: { repo?: Template; ref?: Template; write?: string[] }
  /** When the effects made in the graph are undone. */
  undo?: ('failure' | 'cancel')[]
  notes?: 'shared'
  /** The routes that offer the graph. */
  serve?: ServedOn[]
  learn?: { into?: string }
  /** `writers` are node ids in fold order: dependency order, ties in file order. */
  state: Record<string, { reducer: Reducer; writers: string[] }>
  /** In file order. */
  nodes: PlanNode[]
  /** Absent when the file has no `output`: the result is then the outputs of the nodes that nothing depends on. */
  output?: Template
}

export type BackTarget = { kind: 'back'; node: string; max: number; feedback?: Template; items?: Template }
export type Target = { kind: 'node'; node: string } | { kind: 'end' | 'fail' | 'escalate' } | BackTarget
/** Without `if`, the route always holds. */
export type Route = { if?: Expression; to: Target }

/** Each field is rendered when a person is about to be asked; `timeout` renders to a duration's text. */
export type GateTemplate = Partial<
  Record<'risk' | 'approvals' | 'approvers' | 'title' | 'show' | 'timeout' | 'remind' | 'escalate', Template>
>

/** A function of a graph that is written in TypeScript. It stays on the workers, and has no effect. */
export type FunctionCall = { function: string; args: Template }

export type Check = { expected?: Template; saw?: Template; fence?: Template } & (
  | { kind: 'assert'; assert: Expression }
  | { kind: 'tool'; tool: string; args: Template; assert?: Expression }
  | ({ kind: 'code' } & FunctionCall)
  | { kind: 'command'; argv: Template }
  | { kind: 'judge'; rubric: Template; model: string }
)

/** What a node does, whether it stands in `nodes` or is the body of a map. */
interface StepBase {
  description?: string
  if?: Expression
  checks: Check[]
  /** Tries for each failed model or tool call. */
  attempts?: number
  timeoutMs?: number
  gate?: GateTemplate
  /** First match wins. In a map's body the only targets are `fail` and `escalate`. */
  onError: Route[]
  onReject?: Target
  /** Every chain on `input`, `nodes`, `errors`, `state`, `item` or `index` in the step, its body included. */
  reads: Read[]
}

export type Limits = {
  turns: number
  attempts: number
  repeats: number
  toolFailures: number
  tokens?: number
  usd?: number
}
/** A missing field is taken from the agent. */
export type Handoff = { description: string; instructions?: Template; tools?: string[]; model?: string }

export interface AgentStep extends StepBase {
  type: 'agent'
  prompt: Template
  instructions?: Template
  /** Each renders to a list of file references, shown to the model with the prompt. `images` are sent as they are. */
  images?: Template
  files?: Template
  model: string
  /** Over the params of `model`. */
  params?: JsonObject
  /** Names and globs as written, `graph.<name>` and `ask_user` among them. */
  tools: string[]
  schema?: JsonObject
  limits: Limits
  memory?: 'thread'
  handoffs: Record<string, Handoff>
  reflect: boolean
  rules?: WrittenRule[]
  /** Whether a check or a write reads `calls`, which then have to be loaded. */
  readsCalls: boolean
}

export interface ToolStep extends StepBase {
  type: 'tool'
  tool: string
  args: Template
  /** Takes the place of the tool's own. */
  undo?: UndoCall
}

/** `args` sees the effect's `args` and `result`, and nothing else. */
export type UndoCall = { tool: string; args: Template }

export interface ValueStep extends StepBase {
  type: 'value'
  value: Template
}

export interface CodeStep extends StepBase, FunctionCall {
  type: 'code'
}

export interface RouterStep extends StepBase {
  type: 'router'
  routes: Required<Route>[]
  default: Target
}

export interface ApprovalStep extends StepBase {
  type: 'approval'
  title?: Template
  show?: Template
  schema?: JsonObject
}

export interface MapStep extends StepBase {
  type: 'map'
  over: Expression
  body: Step
  concurrency: number
  tolerate: number
}

export interface GraphStep extends StepBase {
  type: 'graph'
  graph: string
  input: Template
  /** Whether `input` reads `feedback`, and so says itself where a correction goes. */
  routesFeedback: boolean
}

export interface WaitStep extends StepBase {
  type: 'wait'
  /** Exactly one of the two is set. `for` renders to a duration's text, `event` to a name. */
  for?: Template
  event?: Template
  /** Any event of that name will do, so other waits may compete for it. Only the compiler reads this. */
  shared?: true
}

export type Step =
  AgentStep | ToolStep | ValueStep | RouterStep | ApprovalStep | MapStep | GraphStep | WaitStep | CodeStep

/** A step's place in its graph. `required`, `optional`, `branchedFrom` and `after` are disjoint and form no cycle. */
export interface Wiring {
  id: string
  /** Read or needed: each must have succeeded. */
  required: string[]
  /** Listed in `optional`. */
  optional: string[]
  /** Nodes with a route, `default`, `onError` or `onReject` to this one. */
  branchedFrom: string[]
  /** Only waited for: writers of the state that it reads, and nodes read only through `errors`. */
  after: string[]
  /** Those in `needs`, and those in `optional` that it does not read. When one of them runs again, so does this node. */
  needs: string[]
  writes: Record<string, Template>
}

export type PlanNode = Step & Wiring
