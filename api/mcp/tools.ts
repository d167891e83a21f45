// The server that answers one request: a tool for each graph that the caller may start, and two for its runs.

import {
  type CallToolResult,
  type InputRequiredResult,
  inputRequired,
  McpServer,
  type ServerContext,
} from '@modelcontextprotocol/server'
import { declaresTasksExtension, TasksExtension } from '@modelcontextprotocol/server/ext/tasks'
import { MCP_TOOLS } from '../../core/compile/format.js'
import type { Plan } from '../../core/compile/plan.js'
import { hasEnded } from '../../core/contract/run.js'
import { findByIdempotencyKey } from '../../store/runs.js'
import { idempotencyOf } from '../http/idempotency.js'
import { notFound, Problem, problemOf } from '../http/problems.js'
import { submitRun } from '../runs/submissions.js'
import { RunArguments, type StartArguments, StatusArguments, startArgumentsOf } from './arguments.js'
import { answersIn, formsFor, requestsOf, takeAnswers } from './forms.js'
import { type Call, cancel, isOwnServedRun, resultOf, snapshotOf, untilAtRest } from './runs.js'
import { runsAsTasks } from './tasks.js'

type Reply = CallToolResult | InputRequiredResult

const INSTRUCTIONS = `Each tool but ${MCP_TOOLS.status} and ${MCP_TOOLS.cancel} starts a durable run, which goes on after the call has returned. Only a result whose status is succeeded has an output. Approvals are for people to decide.`
const MAY_HAVE_STARTED = 'The run may be under way, so repeat this call with exactly the same arguments.'
const ALREADY_ENDED = 'The run had ended already, so nothing was cancelled.'
const KEY_REUSED = 'This idempotencyKey was used for a call with other arguments. For a new job, send a new one.'

async function askOrReport(call: Call, id: string, notes: string[] = []): Promise<Reply> {
  const forms = await formsFor(call, id)
  if (forms.length > 0) return inputRequired({ inputRequests: requestsOf(forms) })
  return resultOf(call, await snapshotOf(call, id), notes)
}

async function goOnWith(call: Call, id: string, answers: Record<string, unknown>, wait: number): Promise<Reply> {
  const { dismissed, refusals, notes } = await takeAnswers(call, id, answers)
  // Asking again at once would go round in a circle.
  if (dismissed.length + refusals.length > 0) return resultOf(call, await snapshotOf(call, id), [...refusals, ...notes])
  await untilAtRest(call, id, wait)
  return askOrReport(call, id, notes)
}

async function start(
  call: Call,
  tasks: TasksExtension,
  graph: string,
  args: StartArguments,
  mcp: ServerContext,
): Promise<Reply> {
  const { context, request } = call
  const { caller, headers } = request
  const { input, thread, wait } = args
  const idempotencyKey = `mcp ${args.idempotencyKey}`
  const earlier = await findByIdempotencyKey(context.database, idempotencyOf(caller, idempotencyKey))
  const answers = answersIn(mcp)
  if (answers !== undefined && earlier === undefined)
    throw new Problem(404, 'not_found', 'The run that these answers are for does not exist.')

  const submitter = { caller, idempotencyKey, traceparent: mcp.mcpReq._meta?.traceparent ?? headers.traceparent }
  const id = await submitRun(context, submitter, { graph, input, thread })
  if (answers !== undefined) return goOnWith(call, id, answers, wait)
  await untilAtRest(call, id, wait)
  const { run } = await snapshotOf(call, id)
  if (!hasEnded(run.status) && declaresTasksExtension(mcp)) return tasks.create(mcp, { context: { runId: id } })
  // A model may well think of the same key twice, and must not take an old result for a new one.
  const repeat = `This idempotencyKey started this run at ${run.createdAt}, so nothing was started now.`
  return askOrReport(call, id, earlier === undefined ? [] : [repeat])
}

async function requireOwn(call: Call, id: string): Promise<void> {
  if (!(await isOwnServedRun(call, id))) throw notFound('run', id)
}

async function follow(call: Call, id: string, wait: number, mcp: ServerContext): Promise<Reply> {
  await requireOwn(call, id)
  const answers = answersIn(mcp)
  if (answers !== undefined) return goOnWith(call, id, answers, wait)
  const { lastEvent } = await snapshotOf(call, id)
  if ((await formsFor(call, id)).length === 0) await untilAtRest(call, id, wait, lastEvent)
  return askOrReport(call, id)
}

async function stop(call: Call, id: string): Promise<Reply> {
  await requireOwn(call, id)
  await cancel(call, id)
  const snapshot = await snapshotOf(call, id)
  const isError = snapshot.run.status !== 'cancelled'
  return { ...resultOf(call, snapshot, isError ? [ALREADY_ENDED] : []), isError }
}

/** A model can mend its call only if it is told what was wrong. The cause of an internal error goes to the log. */
function failureOf({ request }: Call, error: Error): CallToolResult {
  const { status, code, message } = problemOf(error, request)
  const said = code === 'idempotency_key_reused' ? KEY_REUSED : message
  return { isError: true, content: [{ type: 'text', text: status < 500 ? said : `${said} ${MAY_HAVE_STARTED}` }] }
}

export function serverFor(call: Call, plans: Plan[]): McpServer {
  const explain = (error: Error): CallToolResult => failureOf(call, error)
  const tasks = new TasksExtension(runsAsTasks(call))
  const server = new McpServer(
    { name: 'belay', version: '1' },
    { instructions: INSTRUCTIONS, capabilities: { tools: { listChanged: false } }, extensions: [tasks] },
  )
  for (const plan of plans) {
    const { name, description = `Runs the graph ${name}.` } = plan
    server.registerTool(name, { description, inputSchema: startArgumentsOf(plan) }, (args, mcp) =>
      start(call, tasks, name, args, mcp).catch(explain),
    )
  }
  server.registerTool(
    MCP_TOOLS.status,
    {
      description: 'Waits for a run that you started, and gives its status or its result.',
      inputSchema: StatusArguments,
      annotations: { readOnlyHint: true },
    },
    ({ runId, wait }, mcp) => follow(call, runId, wait, mcp).catch(explain),
  )
  server.registerTool(
    MCP_TOOLS.cancel,
    {
      description: 'Cancels a run that you started.',
      inputSchema: RunArguments,
      annotations: { idempotentHint: true },
    },
    ({ runId }) => stop(call, runId).catch(explain),
  )
  return server
}
