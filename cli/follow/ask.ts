// Asks the person at the terminal for a decision.

import { createInterface } from 'node:readline/promises'
import { setTimeout as sleep } from 'node:timers/promises'
import type { ApprovalView as Approval, Decision } from '../../core/contract/approval.js'
import { isJsonObject, type Json, type JsonObject, own } from '../../core/values/json.js'
import { type BelayClient, BelayError } from '../../sdk/client.js'
import { subjectOf } from '../../sdk/wording.js'
import { UsageError } from '../exit.js'
import { explainRefusal } from '../failure.js'
import { parseJson } from '../input/data.js'
import { propertyOf, typedBy } from '../input/fields.js'
import { printable, type Terminal } from '../terminal.js'
import { CHANGED_BY_SCHEMA, describeApproval, describeDecided, wasChangedBySchema } from '../view/approval.js'
import { type Choice, openChoicesOf } from '../view/choices.js'
import { oneLine } from '../view/text.js'

type Prompt = (question: string) => Promise<string>
type Asked = 'done' | 'interrupted'

const KEYS: Record<Choice, string> = { approve: 'a', edit: 'e', respond: 'v', earlier: 't', reject: 'r' }
const POLL_MS = 1000
/** How long input that was typed before a question appeared is thrown away. */
const TYPE_AHEAD_MS = 100

async function askValue(prompt: Prompt, { schema, kind }: Approval): Promise<Json> {
  if (!isJsonObject(schema?.properties)) {
    const options = Array.isArray(schema?.enum) ? schema.enum.map((option) => oneLine(option)).join(', ') : undefined
    if (options !== undefined) return typedBy(schema, await prompt(`One of ${options}: `), 'The answer')
    if (schema !== null) return typedBy(schema, await prompt('Answer: '), 'The answer')
    if (kind === 'question' || kind === 'review') return prompt('Answer: ')
    return parseJson(await prompt('Value, as JSON: '), 'The value').value
  }
  const fields: [string, Json][] = []
  for (const [name, field] of Object.entries(schema.properties)) {
    const required = Array.isArray(schema.required) && schema.required.includes(name)
    const text = await prompt(`${oneLine(name)}${required ? '' : ' (optional)'}: `)
    if (text !== '' || required) fields.push([name, typedBy(field, text, name)])
  }
  return Object.fromEntries(fields)
}

async function askArguments(prompt: Prompt, { args, argsSchema }: Approval): Promise<JsonObject> {
  const declared = isJsonObject(argsSchema?.properties) ? Object.keys(argsSchema.properties) : []
  const edited = new Map(Object.entries(args ?? {}))
  for (const name of new Set([...edited.keys(), ...declared])) {
    const current = own(args ?? {}, name)
    const text = await prompt(`${oneLine(name)} [${oneLine(current, 50)}]: `)
    const schema = propertyOf(argsSchema, name) ?? { type: typeof (current ?? '') }
    if (text !== '') edited.set(name, typedBy(schema, text, name))
  }
  return Object.fromEntries(edited)
}

/** A decision names the arguments that were shown, so the server refuses it if someone has edited them since. */
async function askDetails(prompt: Prompt, terminal: Terminal, approval: Approval, choice: Choice): Promise<Decision> {
  const args = approval.args ?? undefined
  const askComment = async (): Promise<string | undefined> => (await prompt('Comment (optional): ')).trim() || undefined
  switch (choice) {
    case 'approve':
      return { decision: 'approve', args, comment: approval.kind === 'escalation' ? await askComment() : undefined }
    case 'edit':
      terminal.note('Enter keeps a value.')
      return { decision: 'edit', args: await askArguments(prompt, approval), seen: args }
    case 'respond':
      return {
        decision: 'respond',
        args,
        value: subjectOf(approval) === 'undo' ? null : await askValue(prompt, approval),
      }
    case 'earlier':
      return { decision: 'respond', args }
    case 'reject':
      return { decision: 'reject', comment: await askComment() }
  }
}

/** Undefined leaves the approval to someone else. Enter alone never decides anything. */
async function askDecision(prompt: Prompt, terminal: Terminal, approval: Approval): Promise<Decision | undefined> {
  if (approval.kind === 'question') {
    const value = await askValue(prompt, approval)
    if (value !== '') return { decision: 'respond', value }
  }
  const choices = openChoicesOf(approval)
  const offered = choices.map(([name]) => name)
  const menu = [
    ...choices.map(([name, meaning]) => `  ${KEYS[name]}  ${name}: ${meaning}`),
    '  s  skip: leave it to others',
  ]
  terminal.note(menu.join('\n'))
  for (;;) {
    const typed = (await prompt(`Decide [${offered.map((name) => KEYS[name]).join('/')}/s]: `)).trim().toLowerCase()
    if (typed === 's' || typed === 'skip') return undefined
    const choice = offered.find((name) => typed === name || typed === KEYS[name])
    if (choice !== undefined) return askDetails(prompt, terminal, approval, choice)
  }
}

/** Aborts once the approval has been decided elsewhere, such as in the console. */
async function abortWhenClosed(client: BelayClient, id: string, controller: AbortController): Promise<void> {
  const { signal } = controller
  while (!signal.aborted) {
    const latest = await sleep(POLL_MS, id, { signal })
      .then(() => client.getApproval(id, { signal }))
      .catch(() => undefined)
    if (latest !== undefined && latest.status !== 'pending') controller.abort()
  }
}

async function askOnce(client: BelayClient, terminal: Terminal, approval: Approval): Promise<Asked | 'again'> {
  const lines = createInterface({ input: terminal.streams.stdin, output: terminal.streams.stderr, prompt: '' })
  const controller = new AbortController()
  let outcome: Asked | 'again' = 'done'
  // Both Ctrl-C and Ctrl-D close it.
  lines.once('close', () => {
    if (!controller.signal.aborted) outcome = 'interrupted'
    controller.abort()
  })
  const prompt: Prompt = (question) => lines.question(printable(question), { signal: controller.signal })
  void abortWhenClosed(client, approval.id, controller)
  try {
    await sleep(TYPE_AHEAD_MS, undefined, { signal: controller.signal })
    lines.write(null, { ctrl: true, name: 'u' })
    terminal.note(`\n${describeApproval(approval)}\n`)
    const decision = await askDecision(prompt, terminal, approval)
    if (decision !== undefined) {
      const decided = await client.decide(approval.id, decision)
      if (wasChangedBySchema(decided, decision)) outcome = 'again'
      terminal.note(outcome === 'again' ? CHANGED_BY_SCHEMA : describeDecided(decided))
    }
  } catch (error) {
    if (!controller.signal.aborted) throw error
  } finally {
    controller.abort()
    lines.close()
  }
  return outcome
}

/** Asks again after a slip or a change of the arguments, and gives way if this key may not decide. */
export async function askAtGate(client: BelayClient, terminal: Terminal, id: string): Promise<Asked> {
  for (;;) {
    const approval = await client.getApproval(id)
    if (approval.status !== 'pending') return 'done'
    if (approval.viewer.may.length === 0) {
      terminal.note(`\n${describeApproval(approval)}\n`)
      return 'done'
    }
    try {
      const outcome = await askOnce(client, terminal, approval)
      if (outcome !== 'again') return outcome
    } catch (error) {
      if (!(error instanceof UsageError || error instanceof BelayError)) throw error
      terminal.note(error instanceof BelayError ? explainRefusal(error) : error.message, 'red')
      if (error instanceof BelayError && error.status === 403) return 'done'
    }
  }
}
