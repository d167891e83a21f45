// Runs a tool's code, and says what is known of the outcome.

import type { Pending, PendingOptions, ToolContext } from '../../core/contract/tool.js'
import { messageOf } from '../../core/errors/thrown.js'
import { tryParse } from '../../core/gate/arguments.js'
import { DURATION_HINT, parseDuration } from '../../core/values/duration.js'
import { type Json, own } from '../../core/values/json.js'
import { toJson } from '../../core/values/to-json.js'
import { MAX_VALUE_BYTES, ValueTooLarge } from '../../core/values/value-error.js'
import { DescribedResult } from '../../harness/tools/described-result.js'
import type { Tool } from '../../harness/tools/toolbox.js'
import type { Workspace } from '../../harness/workspace/types.js'
import type { RunHeader } from '../../store/run-transaction.js'
import type { Services } from '../services.js'
import { findWorkspace } from '../workspace.js'
import { filesOf, notesOf } from './files-and-notes.js'
import { placeOf } from './prepare.js'
import type { Screened } from './screen.js'
import { graceOf, type STILL_RUNNING, timeoutSignal, untilAborted, withDeadline } from './timing.js'
import { inToolScope } from './tool-scope.js'

export type WorkspaceChange = { fingerprint: string; checkpoint?: string }
/** The tool ran to its end, but what came of it cannot be kept. */
export type Unusable = { status: 'unusable'; error: unknown; reason: string }
export type Invocation =
  | { status: 'returned'; value: Json; text?: string; files?: WorkspaceChange; usedWorkspace?: boolean }
  | Unusable
  | { status: 'pending'; pending: Pending; files?: WorkspaceChange }
  | { status: 'threw'; error: unknown }

/** A class, so that no result is taken for one. */
class PendingResult {
  readonly timeoutMs?: number
  readonly everyMs?: number
  /** It is read with the result: an error thrown here would look like a call that failed, and may be made again. */
  readonly state?: unknown

  constructor({ timeout, every, state }: PendingOptions = {}) {
    const read = (name: string, given: string | undefined): number | undefined => {
      const ms = parseDuration(given)
      if (given === undefined || ms) return ms
      // The tool has started its work by now.
      throw Object.assign(new Error(`The ${name} of pending() is ${JSON.stringify(given)}: ${DURATION_HINT}`), {
        outcomeUnknown: true,
      })
    }
    this.timeoutMs = read('timeout', timeout)
    this.everyMs = read('every', every)
    this.state = state
  }
}

export async function findWorkerTool(
  { pinned, harness }: Services,
  run: RunHeader,
  name: string,
): Promise<Tool | undefined> {
  const spec = own((await pinned.of(run.id)).program.tools, name)
  return spec && harness.toolbox.find(spec)
}

/** Whether the run has the tool and this worker does not. A fork may meet its source's call of one that it has not. */
export async function lacksTool({ pinned, harness }: Services, run: RunHeader, name: string): Promise<boolean> {
  const spec = own((await pinned.of(run.id)).program.tools, name)
  return spec !== undefined && harness.toolbox.find(spec) === undefined
}

async function contextOf(
  services: Services,
  run: RunHeader,
  node: string,
  key: string,
  signal: AbortSignal,
): Promise<ToolContext> {
  const callbackUrl = await services.callbackUrls.of(key)
  const { metadata } = await services.pinned.of(run.id)
  const pending = (options?: PendingOptions): Pending => new PendingResult(options) as Pending
  // A tool gets copies, since the worker keeps the run's own values for its later calls.
  const context = {
    idempotencyKey: key,
    runId: run.id,
    node,
    caller: structuredClone(run.caller),
    thread: run.thread,
    metadata: structuredClone(metadata),
    workspace: undefined,
    files: filesOf(services, run, signal),
    signal,
    pending,
  }
  // It is not enumerable, so that a tool which logs or spreads its context neither needs nor leaks it.
  return Object.defineProperty(context, 'callbackUrl', { get: callbackUrl }) as typeof context & { callbackUrl: string }
}

/** Runs a tool's `reconcile`, `poll` or `cancel` within the tool's timeout. */
export function runHook<T>(
  services: Services,
  run: RunHeader,
  { tool, node, key }: { tool: Tool; node: string; key: string },
  hook: (context: ToolContext) => T | Promise<T>,
): Promise<T> {
  const scope = { runId: run.id, node, tool: tool.spec.name, step: key }
  return withDeadline(tool.spec.timeoutMs, (signal) =>
    inToolScope(services, scope, signal, async (own) => hook(await contextOf(services, run, node, key, own))),
  )
}

const unusable = (reason: string, message: string): Unusable => ({
  status: 'unusable',
  reason,
  error: new Error(message),
})

/** What a tool's code gave, as the journal can keep it. `what` names it in the error. */
export function storable(given: unknown, what: string): { status: 'returned'; value: Json } | Unusable {
  try {
    const value = toJson(given)
    const bytes = Buffer.byteLength(JSON.stringify(value))
    if (bytes <= MAX_VALUE_BYTES) return { status: 'returned', value }
    return unusable('too_large', `${what} has ${bytes} bytes, and the limit is ${MAX_VALUE_BYTES}.`)
  } catch (error) {
    const reason = error instanceof ValueTooLarge ? 'too_large' : 'bad_result'
    return unusable(reason, `${what} cannot be stored as JSON: ${messageOf(error)}.`)
  }
}

export async function readResult(tool: Pick<Tool, 'output'>, returned: unknown): Promise<Invocation> {
  if (returned instanceof PendingResult) {
    const { state, ...timing } = returned
    const kept = storable(state, 'The state of its pending()')
    if (kept.status === 'unusable') return kept
    return { status: 'pending', pending: { ...timing, state: state === undefined ? undefined : kept.value } }
  }
  const { value, text } = returned instanceof DescribedResult ? returned : { value: returned, text: undefined }
  const kept = storable(value, 'Its result')
  if (kept.status === 'unusable') return kept
  const checked = tool.output && (await tryParse(tool.output, kept.value))
  if (checked && 'problem' in checked)
    return unusable('bad_result', `Its result does not meet its output schema. ${checked.problem}`)
  return { ...kept, text }
}

/** Belay could not read what the call needs, as when Postgres is down. That is no failure of the tool. */
export type Unstarted = { status: 'unstarted'; error: unknown }

/** Never throws. */
async function invoke(
  services: Services,
  call: Screened,
  args: unknown,
  signal: AbortSignal,
): Promise<Invocation | Unstarted> {
  const { run, request, tool, keys } = call
  const { workspace, fence } = request
  const needs = await Promise.all([
    contextOf(services, run, request.site.path, keys.result, signal),
    notesOf(services, run, workspace?.graph ?? run.graph),
    workspace && tool.workspace !== 'none' ? findWorkspace(services, { run, workspace, fence, signal }) : undefined,
  ]).catch((error: unknown): Unstarted => ({ status: 'unstarted', error }))
  if ('status' in needs) return needs

  const [base, notes, inWorkspace] = needs
  let ran = false
  let usedWorkspace = false
  const work = async (openWorkspace?: Workspace): Promise<unknown> => {
    // If getting this far took longer than the timeout, someone may have been told that the call can no longer act.
    signal.throwIfAborted()
    const context = Object.assign(base, {
      notes,
      openWorkspace,
      place: placeOf({ run, program: call.program }, request),
      cleared: call.args,
    })
    // A tool that never asks for the folder cannot depend on it, so a fork need not call it again.
    const folder = (): string | undefined => {
      usedWorkspace = true
      return openWorkspace?.folder
    }
    const result = await tool.run?.(args, Object.defineProperty(context, 'workspace', { get: folder }))
    ran = true
    return result
  }
  try {
    if (inWorkspace === undefined) return await readResult(tool, await work())
    const { result, checkpoint, fingerprint, changed } = await inWorkspace(work)
    const read = await readResult(tool, result)
    const files = { fingerprint, checkpoint: changed ? checkpoint : undefined }
    if (read.status === 'pending') return { ...read, files }
    return read.status === 'returned' ? { ...read, files, usedWorkspace } : read
  } catch (error) {
    return ran && call.isEffect ? { status: 'unusable', reason: 'workspace', error } : { status: 'threw', error }
  }
}

export type Try = {
  startedAt: number
  /** Settles later than `result` if the tool ignores its signal. */
  invocation: Promise<Invocation | Unstarted>
  result: Invocation | Unstarted | typeof STILL_RUNNING
  /** Why the tool was told to stop, if it was. `fromOutside` says that this was not its own timeout. */
  stopped?: { reason: unknown; fromOutside: boolean }
}

export async function invokeInTime(
  services: Services,
  call: Screened,
  args: unknown,
  cancellation: AbortSignal,
): Promise<Try> {
  const { timeoutMs, idempotent } = call.tool.spec
  const startedAt = Date.now()
  const timeout = timeoutSignal(timeoutMs)
  const signal = AbortSignal.any([cancellation, timeout.signal])
  const { run, request, keys } = call
  const scope = { runId: run.id, node: request.site.path, tool: request.tool, step: keys.result }
  const invocation = inToolScope(services, scope, signal, (own) => invoke(services, call, args, own))
  const graceMs = call.isEffect && !idempotent ? graceOf(timeoutMs) : 0
  const result = await untilAborted(invocation, signal, graceMs).finally(timeout.clear)
  const stopped = signal.aborted ? { reason: signal.reason, fromOutside: cancellation.aborted } : undefined
  return { startedAt, invocation, result, stopped }
}
