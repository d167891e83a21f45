import { LoadingCache } from '../../core/collections/caches.js'
import type { EventData } from '../../core/engine/log.js'
import type { Draft } from '../../core/loop/conversation.js'
import { validate } from '../../core/schema/validate.js'
import { describeViolations } from '../../core/schema/violations.js'
import { digest } from '../../core/values/digest.js'
import type { Json, JsonObject } from '../../core/values/json.js'
import { planCompaction } from '../../harness/context/compaction.js'
import type { Prompt } from '../../harness/context/estimate.js'
import { saysNothing } from '../../harness/models/conversation.js'
import { hasMedia, mediaIn } from '../../harness/models/media.js'
import { readJsonReply } from '../../harness/models/repair.js'
import { throwIfCutShort } from '../../harness/models/truncation.js'
import { redactExchange } from '../../harness/redaction/exchange.js'
import { markRead, unreadMessages } from '../../store/run-inbox.js'
import { remember } from '../../store/threads.js'
import type { Services } from '../services.js'
import type { AgentCall, Envelope, ModelResult, Persona, Turn } from '../types.js'
import { outputAllowance } from './admission.js'
import { askModel } from './ask.js'
import { hasCalledForTask, loadContext, pinnedIndexes, saveContext } from './context.js'

type Answer = { output: Json; schemaProblem?: string; repairs?: string[] }

function readAnswer(text: string, schema: JsonObject | undefined): Answer {
  if (schema === undefined) return { output: text }
  const read = readJsonReply(text)
  if ('problem' in read) return { output: text, schemaProblem: `The reply cannot be read: ${read.problem}.` }
  const violations = validate(schema, read.value)
  const schemaProblem =
    violations.length === 0 ? undefined : `The reply does not meet the schema. ${describeViolations(violations)}`
  return { output: read.value, schemaProblem, repairs: read.repairs }
}

/** A digest of what each recent turn was given besides its messages. */
const briefings = new LoadingCache<string | undefined>(10_000)

/** For a turn's event. It is large, so it is left out where this worker knows that the turn before had the same. */
async function briefingOf({ harness }: Services, runId: string, call: AgentCall, prompt: Prompt): Promise<EventData> {
  const { path, visit, attempt } = call.site
  const turn = (offset: number): string => digest(runId, path, visit, attempt, Number(call.position) + offset)
  const given = digest(prompt.instructions ?? null, prompt.tools, prompt.schema ?? null)
  await briefings.get(turn(0), async () => given)
  if ((await briefings.get(turn(-1), async () => undefined)) === given) return {}
  // Tools' descriptions come from the config, whose secrets a run's readers must not see.
  const { request } = redactExchange(harness.redactor, { ...prompt, messages: [] }, false)
  return { instructions: request.instructions ?? null, tools: request.tools, schema: request.schema ?? null }
}

export function callModel(
  services: Services,
  envelope: Envelope,
  call: AgentCall,
  persona: Persona,
): Promise<ModelResult<Turn>> {
  const { runId } = envelope
  const { path, key: nodeKey } = call.site
  return askModel<Turn>(
    services,
    {
      envelope,
      call,
      purpose: 'turn',
      request: [call.head, call.pending, persona, ...(call.images ? [call.images] : [])],
    },
    async (model, key) => {
      const steering = await unreadMessages(services.database, runId, path)
      const pending: Draft[] = [
        ...call.pending,
        ...steering.map(({ text }): Draft => ({ role: 'user', content: text, steering: true })),
      ]
      const context = await loadContext(services, { runId, key, model }, { ...call, pending }, persona)
      if ('instead' in context) return context

      const window = model.contextWindow
      const newest = call.pending.length === 0 ? context.lines.find(({ id }) => id === call.head)?.entry : undefined
      const justCompacted = newest?.role === 'summary'
      if (window !== undefined && !justCompacted) {
        const sizes = { window, reserve: outputAllowance(model), force: false }
        if (planCompaction({ request: context.prompt, pinned: pinnedIndexes(context), ...sizes }))
          return { instead: { status: 'overflow', refused: false } }
      }
      // A second refusal is a failure like any other, so a fallback with a larger window gets its turn.
      const summarise = justCompacted && newest.forced ? undefined : ({ status: 'overflow', refused: true } as const)
      // The operator's word on what the model accepts stands, so its refusal is then a failure.
      const mayBeBlind = model.accepts === undefined && hasMedia(context.prompt.messages)
      // A provider's reader refuses some PDFs that Belay's has read, which would fail each later turn of a thread too.
      const hasPdf = context.prompt.messages.flatMap(mediaIn).some(({ type }) => type === 'pdf')
      const again = call.images ? undefined : ({ status: 'again', images: 'clear' } as const)
      return {
        request: { ...context.prompt, params: call.params, hasCalled: hasCalledForTask(context) },
        source: context,
        onError: {
          context_overflow: (context.mayShrink ? again : undefined) ?? summarise,
          bad_request: hasPdf ? again : undefined,
          cannot_see: mayBeBlind ? { status: 'again', images: 'none' } : undefined,
        },
        read(reply) {
          throwIfCutShort(model, context.prompt, reply.usage)
          const { message, repairs, problem } = reply
          const finish = reply.finish === 'stop' && saysNothing(message.content) ? 'empty' : reply.finish
          const { repairs: mended = [], ...answer } =
            finish === 'stop' ? readAnswer(message.content, persona.schema) : { output: null }
          repairs.push(...mended)
          return async (transaction) => {
            const head = saveContext(transaction, { node: path, callKey: key }, context, message)
            if (call.memory) remember(transaction, nodeKey, head)
            await markRead(transaction, path, steering)
            const audit = await briefingOf(services, runId, call, context.prompt)
            if (finish === 'tool_calls')
              return { reply: { status: 'called', head, calls: message.calls, placed: true }, audit }
            if (finish !== 'stop') return { reply: { status: 'unusable', head, finish, problem }, audit }
            // A message that came during this call gets a turn of its own, rather than arriving after the agent is done.
            const unread =
              transaction.run.unreadMessages > 0 && (await unreadMessages(transaction.sql, runId, path)).length > 0
            return { reply: { status: 'answered', head, ...answer, unread }, audit }
          }
        },
      }
    },
  )
}
