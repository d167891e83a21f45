import { appendFile, mkdir, readFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import type { ModelConfig } from '../../core/contract/model.js'
import { messageOf } from '../../core/errors/thrown.js'
import type { Message } from '../../core/loop/message.js'
import { digest } from '../../core/values/digest.js'
import { canonicalJson } from '../../core/values/json.js'
import { abridge } from '../../core/values/text.js'
import { CALL_ID_LENGTH, mintCallId } from './call-id.js'
import { modelError, refusedError, withoutSecrets } from './errors.js'
import { objectIn, parseJson } from './loose.js'
import { ModelError, type ModelErrorKind, type ModelReply, type ModelRequest } from './types.js'

/** These follow from the request and steer the run, so a replay has to meet them again. */
const RECORDED_ERRORS: ModelErrorKind[] = ['context_overflow', 'content_filter']
const CALL_ID = new RegExp(`\\b[A-Za-z0-9]{${CALL_ID_LENGTH}}\\b`, 'g')

type Outcome = { reply: ModelReply } | { error: Pick<ModelError, 'kind' | 'message' | 'details'> }

/** Node writes a long line in several pieces, which parallel calls must not interleave. */
let lastWrite: Promise<unknown> = Promise.resolve()

export async function record(
  file: string,
  model: ModelConfig,
  request: ModelRequest,
  call: () => Promise<ModelReply>,
): Promise<ModelReply> {
  const save = async (outcome: Outcome, usage: ModelReply['usage']): Promise<void> => {
    const entry = JSON.stringify({ key: keyOf(model, request), model: model.model, ...outcome })
    const line = withoutSecrets(hideCallIds(entry, request), model)
    const write = lastWrite.then(async () => {
      await mkdir(dirname(file), { recursive: true })
      await appendFile(file, `${line}\n`)
    })
    lastWrite = write.catch(() => undefined)
    await write.catch((error: unknown) => {
      throw modelError('not_recorded', `The recording cannot be written: ${messageOf(error)}`, usage)
    })
  }
  const reply = await call().catch(async (error: unknown) => {
    if (error instanceof ModelError && RECORDED_ERRORS.includes(error.kind)) {
      await save({ error: { kind: error.kind, message: error.message, details: error.details } }, error.details.usage)
    }
    throw error
  })
  await save({ reply }, reply.usage)
  return reply
}

/** Of several answers to one request, the last one recorded is given. */
export async function replay(file: string, model: ModelConfig, request: ModelRequest): Promise<ModelReply> {
  const lines = await readFile(file, 'utf8').catch((error: unknown) => {
    throw refusedError('not_recorded', `The recording cannot be read: ${messageOf(error)}`)
  })
  const key = keyOf(model, request)
  const line = lines.split('\n').findLast((line) => line.includes(key) && objectIn(parseJson(line)).key === key)
  if (line === undefined) {
    const ending = JSON.stringify(abridge(request.messages.at(-1)?.content ?? '', 120))
    const remedy = "Record it again with mode: 'record'."
    throw refusedError('not_recorded', `${file} has no answer to this request, which ends with ${ending}. ${remedy}`)
  }
  const ids = callIdsOf(request)
  const outcome: Outcome = JSON.parse(line.replace(/<call#(\d+)>/g, (mark, position) => ids[Number(position)] ?? mark))
  if ('error' in outcome) throw new ModelError(outcome.error.kind, outcome.error.message, outcome.error.details)
  for (const [index, call] of outcome.reply.message.calls.entries()) call.id = mintCallId(request.callIdSeed, index)
  return outcome.reply
}

function keyOf(model: ModelConfig, request: ModelRequest): string {
  const { instructions, tools, schema, params } = request
  const messages = hideCallIds(canonicalJson(request.messages.map(essenceOf)), request)
  return digest(model.model, instructions ?? '', tools, schema ?? null, messages, ...(params ? [params] : []))
}

function essenceOf(message: Message): unknown[] {
  if (message.role === 'assistant') {
    return [message.role, message.content, message.calls.map(({ name, args }) => [name, args])]
  }
  // A file counts by its id, the hash of its content, and not by the form that this model gets it in. A result's text has the ids.
  const files = message.role === 'user' ? [...(message.images ?? []), ...(message.files ?? []).map(({ id }) => id)] : []
  return [message.role, message.content, files]
}

function callIdsOf({ messages }: ModelRequest): string[] {
  return messages.flatMap((message) => (message.role === 'assistant' ? message.calls.map((call) => call.id) : []))
}

/** Ids differ from run to run, and may be quoted in text: as the handle of a long result, for one. */
function hideCallIds(text: string, request: ModelRequest): string {
  const marks = new Map(callIdsOf(request).map((id, position) => [id, `<call#${position}>`]))
  return text.replace(CALL_ID, (word) => marks.get(word) ?? word)
}
