// The shape of a graph file. What depends on other parts of the file is checked afterwards, by the compiler.

import { z } from 'zod'
import { RISKS } from '../gate/risk.js'
import { DURATION_HINT, parseDuration } from '../values/duration.js'
import { isJsonObject, type Json, type JsonObject } from '../values/json.js'
import { LIMITS } from './limits.js'

export const GRAPH_NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$/
export const IDENTIFIER = /^[A-Za-z_][A-Za-z0-9_-]{0,99}$/
export const GRAPH_NAME_HINT = 'use up to 100 letters, digits, ".", "_" and "-", starting with a letter or digit'
export const UNDO_OCCASIONS = ['failure', 'cancel'] as const
export const SERVED_ON = ['chat', 'mcp'] as const
/** The tools that /mcp offers beside the graphs. */
export const MCP_TOOLS = { status: 'belay_status', cancel: 'belay_cancel' }
export const EXPRESSION_HINT = 'write an expression inside ${{ }}'

/** zod does not say which fields it knows, so the message for an unknown one lists them. */
function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) => (issue.code === 'unrecognized_keys' ? Object.keys(shape).join(' ') : undefined),
  })
}

const json = z.custom<Json>((value) => value !== undefined)
const jsonSchema = z
  .custom<JsonObject>(isJsonObject, 'write a JSON Schema, such as { type: object }')
  .meta({ type: 'object' })
const text = z.string()
const name = z.string().min(1).max(200)
const count = z.int().min(1)
const usd = z.number().positive()
const duration = z.string(DURATION_HINT).refine((value) => (parseDuration(value) ?? 0) > 0, DURATION_HINT)
const graphName = z.string().regex(GRAPH_NAME, GRAPH_NAME_HINT)
const condition = z.union([text, z.boolean()])
// Without `abort`, zod would take any text in a union for a faulty expression, and drop the other alternatives.
const expression = z.string().regex(/\$\{\{/, { error: EXPRESSION_HINT, abort: true })
const ids = z.array(name)

const back = fields({
  back: name.describe('The upstream node to run again.'),
  max: count.describe('How many send-backs this node may make.'),
  feedback: json.optional(),
  items: z
    .union([text, z.array(z.int().min(0))])
    .optional()
    .describe("The indexes of a map's items to redo."),
})
const target = z.union([name, back]).describe('A node id, end, fail, escalate, or { back, max }.')

const approvers = z.union([z.array(name).min(1), expression])
const gateFields = {
  approvals: z.union([count, expression]).optional(),
  approvers: approvers.optional().describe('People, keys or roles.'),
  title: text.optional(),
  show: json.optional(),
  timeout: z.union([duration, expression]).optional(),
  remind: z.union([duration, expression]).optional().describe('How often those who are awaited are reminded.'),
  escalate: fields({ after: z.union([duration, expression]), approvers })
    .optional()
    .describe('Who else may decide once this time has passed.'),
}
const gate = fields({ risk: z.union([z.enum(RISKS), expression]).optional(), ...gateFields })

const functionName = text.max(300).describe('The name that graph() has given a function, which the workers have.')

const check = fields({
  assert: condition.optional(),
  tool: name.optional(),
  args: json.optional(),
  function: functionName.optional(),
  command: z.union([z.array(z.union([text, z.number(), z.boolean()])).min(1), expression]).optional(),
  judge: text.optional().describe('A rubric for a second model.'),
  model: name.optional(),
  expected: json.optional(),
  saw: json.optional(),
  fence: json.optional(),
})

const common = {
  description: text.optional(),
  if: condition.optional().describe('Skip this unless the condition holds.'),
  checks: z.array(check).optional(),
  retry: fields({ attempts: count.max(100) })
    .optional()
    .describe('Tries for each failed call. The default is 3.'),
  timeout: duration.optional(),
  onError: z.union([name, back, z.array(fields({ if: condition.optional(), to: target }))]).optional(),
}
const rejectable = { ...common, onReject: target.optional() }
const wiring = {
  needs: ids.optional().describe('Nodes that must have succeeded, besides those that this one reads.'),
  optional: ids.optional().describe('Nodes to wait for, which may be skipped.'),
  writes: z.record(text, json).optional().describe('What to add to each state key.'),
}

const handoff = fields({
  description: text,
  instructions: text.optional(),
  tools: ids.optional(),
  model: name.optional(),
})
const limits = fields({
  turns: count.optional(),
  attempts: count.optional(),
  repeats: count.optional(),
  toolFailures: count.optional(),
  tokens: count.optional(),
  usd: usd.optional(),
})
const rule = fields({
  tool: name.describe('A tool name or glob.'),
  require: condition.describe('Has to hold before the call. It sees `args`, `tool`, `calls` and `caller`.'),
  expected: text.min(1).max(2000).describe('What a call has to be like, as the agent and approvers are told.'),
  name: name.optional(),
  if: condition.optional().describe('The rule applies only to the calls that this holds for.'),
})
const agent = {
  type: z.literal('agent'),
  prompt: text,
  instructions: text.optional(),
  images: z
    .union([z.array(json), expression])
    .optional()
    .describe('References of images to send with the prompt as they are.'),
  files: z
    .union([z.array(json), expression])
    .optional()
    .describe('References of images, PDFs, Word documents and text files to show with the prompt.'),
  model: name.optional(),
  params: z.record(text, json).optional().describe("Sampling and reasoning settings, over its model's."),
  tools: ids.optional().describe('Tool names, globs, graph.<name> and ask_user.'),
  schema: jsonSchema.optional(),
  limits: limits.optional(),
  memory: z.literal('thread').optional(),
  handoffs: z.record(text, handoff).optional(),
  reflect: z.boolean().optional(),
  rules: z.array(rule).max(100).optional(),
  gate: gate.optional(),
  ...rejectable,
}
const tool = {
  type: z.literal('tool'),
  tool: name,
  args: json.optional(),
  undo: fields({ tool: name, args: json.optional() })
    .optional()
    .describe("The call that takes this one back, in place of the tool's own. It sees `args` and `result`."),
  gate: gate.optional(),
  ...rejectable,
}
const value = { type: z.literal('value'), value: json, ...common }
const code = { type: z.literal('code'), function: functionName, args: json.optional(), ...common }
const router = {
  type: z.literal('router'),
  routes: z.array(fields({ if: condition, to: target })),
  default: target,
  ...common,
}
const approval = {
  type: z.literal('approval'),
  title: text.optional(),
  show: json.optional(),
  schema: jsonSchema.optional().describe('Asks the person for a value of this shape.'),
  gate: fields(gateFields).optional(),
  ...rejectable,
}
const subgraph = { type: z.literal('graph'), graph: graphName, input: json.optional(), ...rejectable }
const wait = {
  type: z.literal('wait'),
  for: z
    .union([z.string(DURATION_HINT).refine((value) => parseDuration(value) !== undefined, DURATION_HINT), expression])
    .optional(),
  event: text.min(1).optional(),
  shared: z.boolean().optional().describe('Any event of this name will do, even if others wait for it too.'),
  ...common,
}
const mapWithoutBody = {
  type: z.literal('map'),
  over: z.union([text, z.array(json)]),
  concurrency: count.max(LIMITS.mapConcurrency).optional(),
  tolerate: z.int().min(0).optional().describe('How many items may fail.'),
  ...rejectable,
}

type Of<Shape extends z.ZodRawShape> = z.infer<z.ZodObject<Shape>>
export type AgentDefinition = Of<typeof agent>
export interface MapDefinition extends Of<typeof mapWithoutBody> {
  node: BodyDefinition
}
export type BodyDefinition =
  | AgentDefinition
  | Of<typeof tool>
  | Of<typeof value>
  | Of<typeof code>
  | Of<typeof approval>
  | Of<typeof subgraph>
  | Of<typeof wait>
  | MapDefinition

const body: z.ZodType<BodyDefinition, BodyDefinition> = z.lazy(() =>
  z.discriminatedUnion('type', [
    fields(agent),
    fields(tool),
    fields(value),
    fields(approval),
    fields({ ...mapWithoutBody, node: body }),
    fields(subgraph),
    fields(wait),
    fields(code),
  ]),
)

const node = z.discriminatedUnion('type', [
  fields({ ...agent, ...wiring }),
  fields({ ...tool, ...wiring }),
  fields({ ...value, ...wiring }),
  fields({ ...router, ...wiring }),
  fields({ ...approval, ...wiring }),
  fields({ ...mapWithoutBody, node: body, ...wiring }),
  fields({ ...subgraph, ...wiring }),
  fields({ ...wait, ...wiring }),
  fields({ ...code, ...wiring }),
])

export const graphFormat = fields({
  $schema: text.optional(),
  name: graphName.optional(),
  description: text.optional(),
  input: jsonSchema.optional().describe("A JSON Schema for a run's input."),
  budget: fields({ usd: usd.optional(), tokens: count.optional(), time: duration.optional() }).optional(),
  concurrency: count.optional().describe('The most runs of this graph under way at once.'),
  workspace: fields({ repo: text.optional(), ref: text.optional(), write: ids.optional() }).optional(),
  undo: z
    .union([z.array(z.enum(UNDO_OCCASIONS)), z.enum(UNDO_OCCASIONS)])
    .optional()
    .describe('When the effects made in this graph are undone.'),
  notes: z
    .literal('shared')
    .optional()
    .describe('Every owner reads the notes that are added. By default each has their own.'),
  serve: z
    .union([z.array(z.enum(SERVED_ON)), z.enum(SERVED_ON)])
    .optional()
    .describe('The routes that offer this graph, besides POST /v1/runs.'),
  learn: z.union([z.boolean(), fields({ into: name.optional() })]).optional(),
  state: z.record(text, fields({ reducer: z.enum(['append', 'merge', 'sum', 'union', 'replace']) })).optional(),
  nodes: z.record(text, node),
  output: json.optional(),
})

export type GraphDefinition = z.input<typeof graphFormat>
export type NodeDefinition = z.input<typeof node>
export type StepDefinition = BodyDefinition | Of<typeof router>
export type TargetDefinition = z.input<typeof target>
export type UndoDefinition = NonNullable<Of<typeof tool>['undo']>
export type CheckDefinition = z.input<typeof check>
export type GateDefinition = z.input<typeof gate>

/** For editors. It knows the shape of a file; only an upload also checks what the file refers to. */
export function graphJsonSchema(): JsonObject {
  const schema = z.toJSONSchema(graphFormat, { target: 'draft-7', io: 'input', unrepresentable: 'any', reused: 'ref' })
  return JSON.parse(JSON.stringify({ title: 'Belay graph', ...schema }))
}
