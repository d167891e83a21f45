// Puts together what an agent's model is sent.

import { LoadingCache } from '../../core/collections/caches.js'
import type { ModelConfig } from '../../core/contract/model.js'
import type { Draft } from '../../core/loop/conversation.js'
import type { AssistantMessage, Message } from '../../core/loop/message.js'
import { filesInResult } from '../../core/values/file-references.js'
import { asText, type JsonObject } from '../../core/values/json.js'
import { readAgentsFile } from '../../harness/builtin/agents-file.js'
import type { Prompt } from '../../harness/context/estimate.js'
import { type Carrier, MOST_FILES_OF_RESULT } from '../../harness/context/file-layout.js'
import { headOfResult, LONG_RESULTS_PER_TURN, READ_RESULT, resultLimit } from '../../harness/context/long-results.js'
import { NO_REPLY } from '../../harness/models/conversation.js'
import { Refusal } from '../../harness/refusal.js'
import { handoffTool, offeredTools } from '../../harness/tools/offered.js'
import { getFile } from '../../store/files.js'
import { readResults } from '../../store/journal.js'
import { lockThreadLines } from '../../store/overlaps.js'
import type { RunHeader, RunTransaction } from '../../store/run-transaction.js'
import { recall } from '../../store/threads.js'
import {
  appendEntries,
  editsIn,
  entryId,
  type Line,
  readContext,
  resultText,
  resultValue,
  type SummaryEntry,
  type Viewed,
} from '../../store/transcripts.js'
import type { Services } from '../services.js'
import type { AgentCall, ModelFault, Persona } from '../types.js'
import { findWorkspace } from '../workspace.js'
import { type CatchUp, catchUp } from './catch-up.js'
import { faultOfLack, withFiles } from './files.js'
import { closeOpenCalls, withEffectsMade } from './open-calls.js'

const ASK_AGAIN: Draft = { role: 'user', content: 'Reply with the whole result again.' }

export type AgentContext = Viewed & {
  prompt: Prompt
  /** They match the prompt's messages. The last `unsaved` of them are not in the transcript yet, and follow `parent`. */
  lines: Line[]
  unsaved: number
  parent: string | null
  heard?: number
  /** Whether it has images or PDFs that could be cleared away. */
  mayShrink: boolean
}

async function linesOf({ database }: Services, drafts: Draft[], key: string, model: ModelConfig): Promise<Line[]> {
  const stored = await readResults(
    database,
    drafts.flatMap((draft) => ('ref' in draft ? [draft.ref] : [])),
  )
  const results = drafts.filter((draft) => draft.role === 'tool').length
  const limit = Math.floor(resultLimit(model.contextWindow) * Math.min(1, LONG_RESULTS_PER_TURN / results))
  return drafts.map((draft, index) => {
    const { value = null, text } = ('ref' in draft && stored.get(draft.ref)) || {}
    if (draft.role !== 'tool') return { id: entryId(key, index), entry: draft, value }
    // One more than is shown, so that the model can be told that there are more.
    const files = filesInResult(resultValue({ entry: draft, value }), MOST_FILES_OF_RESULT + 1)
    const line = {
      id: entryId(key, index),
      entry: { ...draft, text, files: files.length > 0 ? files : undefined },
      value,
    }
    const whole = resultText(line)
    const shown = headOfResult(whole, draft.callId, limit)
    return shown === whole ? line : { ...line, entry: { ...line.entry, shown } }
  })
}

async function dataUrlOf({ database }: Services, run: RunHeader, id: string): Promise<string> {
  const file = await getFile(database, run, id)
  if (!file?.type.startsWith('image/'))
    throw new Refusal(file ? `The file ${file.name} is ${file.type}, not an image.` : `There is no file ${id}.`)
  return `data:${file.type};base64,${Buffer.from(file.bytes).toString('base64')}`
}

/** The note on an edit stands with its call, so that results stay as they are and the start of the request does too. */
function asItRan(reply: AssistantMessage, edits: Map<string, JsonObject>): AssistantMessage {
  const notes = reply.calls
    .filter(({ id }) => edits.has(id))
    .map(
      ({ name }) =>
        `[A person changed the arguments of this call to ${name}. It is shown as it ran, and needs no correction.]`,
    )
  const calls = reply.calls.map((call) => ({ ...call, args: edits.get(call.id) ?? call.args }))
  const content = [reply.content, ...notes].filter(Boolean).join('\n')
  // Some providers refuse a history with an empty reply in it.
  const isEmpty = content.trim() === '' && calls.length === 0 && !reply.paused
  return { ...reply, calls, content: isEmpty ? NO_REPLY.content : content }
}

async function messageOfLine(
  services: Services,
  run: RunHeader,
  line: Line,
  edits: Map<string, JsonObject>,
): Promise<Message> {
  const { entry } = line
  if (entry.role === 'assistant') return asItRan(entry, edits)
  if (entry.role === 'tool') return { role: 'tool', callId: entry.callId, content: entry.shown ?? resultText(line) }
  if (entry.role === 'summary')
    return { role: 'user', content: `A summary of the conversation so far:\n${entry.content}` }
  const images = entry.images && (await Promise.all(entry.images.map((id) => dataUrlOf(services, run, id))))
  return { role: 'user', content: entry.content, images, files: entry.files }
}

function carrierOf({ id, entry }: Line, message: Message): Carrier {
  const files = 'files' in entry ? (entry.files ?? []) : []
  return { id, message, files, isTask: entry.role === 'user' && entry.task === true }
}

function viewedIn(lines: Line[]): Required<Viewed>['viewed'] {
  const records = lines.flatMap(({ entry }) => ('viewed' in entry && entry.viewed ? [entry.viewed] : []))
  return {
    cleared: records.flatMap(({ cleared }) => cleared),
    refusedBy: [...new Set(records.flatMap(({ refusedBy }) => refusedBy))],
  }
}

/** Read once a visit, so that the start of the agent's requests stays the same. */
const agentsFiles = new LoadingCache<string | undefined>(200)

async function workspaceGuide(
  services: Services,
  run: RunHeader,
  { workspace, site }: AgentCall,
): Promise<string | undefined> {
  if (workspace === undefined) return undefined
  const read = async (): Promise<string | undefined> => {
    const inWorkspace = await findWorkspace(services, { run, workspace })
    return (await inWorkspace(readAgentsFile)).result
  }
  const text = await agentsFiles.get(asText([run.id, site.key, site.visit]), read)
  return text && `The workspace's AGENTS.md says:\n${text}`
}

async function assemble(
  services: Services,
  at: { runId: string; key: string; model: ModelConfig },
  call: AgentCall,
  persona: Persona,
): Promise<AgentContext | { instead: ModelFault }> {
  const { run, program } = await services.pinned.of(at.runId)
  const memory = call.head === null && call.memory ? await recall(services.database, run, call.site.key) : undefined
  const parent = call.head ?? memory?.head ?? null
  const saved = await readContext(services.database, parent)
  const callsGraphs = Object.keys(program.graphs).length > 1
  const pending = await Promise.all(
    call.pending.map((draft) => (callsGraphs ? withEffectsMade(services.database, run.origin, draft) : draft)),
  )
  const own = [...(memory === undefined ? [] : await closeOpenCalls(services.database, memory, saved)), ...pending]
  const { notes, heard }: CatchUp = call.memory
    ? await catchUp(services.database, run, { nodeKey: call.site.key, parent, saved })
    : { notes: [] }
  // Results have to follow their calls, and the user's new message comes last.
  const drafts = own.toSpliced(own.findLastIndex(({ role }) => role === 'tool') + 1, 0, ...notes)
  // Providers refuse a request that ends with the model's own reply, or take it as text to continue.
  const last = saved.at(-1)?.entry
  if (own.length === 0 && last?.role === 'assistant' && !last.paused) drafts.push(ASK_AGAIN)
  const lines = [...saved, ...(await linesOf(services, drafts, at.key, at.model))]

  const tools = [
    ...offeredTools(program, persona.tools),
    ...persona.handoffs.map(({ name, description }) => handoffTool(name, description)),
  ]
  const skills = tools.some(({ name }) => name === 'load_skill') ? services.harness.skillList : undefined
  const edits = editsIn(lines)
  const instructions =
    [persona.instructions, await workspaceGuide(services, run, call), skills].filter(Boolean).join('\n\n') || undefined
  const carriers = await Promise.all(
    lines.map(async (line) => carrierOf(line, await messageOfLine(services, run, line, edits))),
  )
  const bare = { instructions, messages: carriers.map(({ message }) => message), tools, schema: persona.schema }
  const { messages, lack, isPaged, mayShrink, viewed } = await withFiles(
    services,
    run,
    { prompt: bare, carriers },
    { model: at.model, viewed: viewedIn(lines), images: call.images },
  )
  // In a chat the agent is told, and can tell the person. Elsewhere nobody would learn that it had worked without the file.
  if (lack !== undefined && !(run.chat && call.memory)) return { instead: faultOfLack(lack, call.model, at.model) }
  if (isPaged || lines.some(({ entry }) => entry.role === 'tool' && entry.shown !== undefined)) tools.push(READ_RESULT)
  return { prompt: { ...bare, messages }, lines, unsaved: drafts.length, parent, heard, viewed, mayShrink }
}

/** `key` is the model call that would store the new messages. */
export async function loadContext(
  ...args: Parameters<typeof assemble>
): Promise<AgentContext | { instead: ModelFault }> {
  try {
    return await assemble(...args)
  } catch (error) {
    if (error instanceof Refusal) return { instead: { status: 'failed', code: 'denied', message: error.message } }
    throw error
  }
}

/** Stores the context's unsaved lines and then `entry`. Returns the new head. */
export function saveContext(
  transaction: RunTransaction,
  at: { node: string; callKey: string },
  { lines, unsaved, parent, heard, viewed }: AgentContext,
  entry: AssistantMessage | SummaryEntry,
): string {
  if (heard !== undefined) lockThreadLines(transaction)
  // A summary replaces the entries that said so before.
  const before = viewedIn(entry.role === 'summary' ? [] : lines)
  const isNews =
    viewed?.cleared.some((id) => !before.cleared.includes(id)) ||
    viewed?.refusedBy.some((id) => !before.refusedBy.includes(id))
  const entries = [
    ...lines.slice(lines.length - unsaved).map((line) => line.entry),
    isNews ? { ...entry, viewed } : entry,
  ]
  return appendEntries(transaction, { ...at, parent, heard }, entries)
}

/** The latest task stays in the context whatever its age. */
export function pinnedIndexes({ lines }: AgentContext): number[] {
  const task = lines.findLastIndex(({ entry }) => entry.role === 'user' && entry.task)
  return task < 0 ? [] : [task]
}

/** A summary that follows the latest task stands for work on it. Feedback and steering are no new task. */
export function hasCalledForTask(context: AgentContext): boolean {
  const [task = -1] = pinnedIndexes(context)
  return context.lines
    .slice(task + 1)
    .some(({ entry }) => entry.role === 'summary' || (entry.role === 'assistant' && entry.calls.length > 0))
}
