// Does one action on a page. It is the same code the first time and in a rebuild.

import type { Frame, Locator } from 'playwright-core'
import { speaksOfChange } from '../../core/browser/changes.js'
import type { BrowserConfig } from '../../core/contract/browser.js'
import { abridge } from '../../core/values/text.js'
import { type BuiltinContext, ToolFailure } from '../builtin/tool.js'
import { Refusal } from '../refusal.js'
import { credentialFor, standInFor } from './credentials.js'
import type { AriaNode } from './page-text.js'
import type { Action } from './session.js'
import type { Traffic } from './traffic.js'

export type CallContext = Pick<BuiltinContext, 'files' | 'place' | 'idempotencyKey' | 'signal'>
type ActionContext = {
  frame: Frame
  element: Locator
  traffic: Traffic
  config: BrowserConfig
  caller: CallContext
  deadline: number
}
type Of<Kind> = Extract<Action, { kind: Kind }>

/** For Playwright, to which 0 means no limit. Even a call that is out of time gets to look at the page. */
export function until(deadline: number): { timeout: number } {
  return { timeout: Math.max(deadline - Date.now(), 5000) }
}

function suspect(traffic: Traffic, what: string, name: string): void {
  if (speaksOfChange(name)) traffic.suspicion = `it comes from the ${what} "${abridge(name, 100)}"`
}

async function click({ element, traffic, deadline }: ActionContext): Promise<void> {
  // The caller may have named the control by its place, or by something inside it.
  const control = element.locator('xpath=ancestor-or-self::*[self::a or self::button or @onclick][1]')
  const named = (await control.count()) > 0 ? control : element
  const [node] = (await named.ariaSnapshotJSON(until(deadline))) as (AriaNode | undefined)[]
  suspect(traffic, 'control', node?.name ?? node?.text ?? '')
  await element.click({ ...until(deadline), trial: true })
  // The click also waits for the page that it leads to, and may close its own window. What came of it is seen later.
  await element.click({ ...until(deadline), force: true }).catch((error: Error) => {
    if (!/click action done|has been closed/.test(error.message)) throw error
  })
}

async function fillCredential(
  { frame, element, traffic, config, caller, deadline }: ActionContext,
  name: string,
): Promise<void> {
  const credential = credentialFor(config, name, caller.place)
  const { origin } = new URL(credential.url)
  if (new URL(frame.url()).origin !== origin)
    throw new Refusal(`The credential ${name} is only for pages of ${origin}.`)
  await element.fill(standInFor(await element.getAttribute('type', until(deadline))), until(deadline))
  traffic.filledCredential = { name, credential }
}

async function fillValue({ element, traffic, deadline }: ActionContext, value: string): Promise<void> {
  await element.fill(value, until(deadline))
  // An editable element that is no field has no value to read.
  const kept = await element.inputValue(until(deadline)).catch(() => value)
  const typed = value.replace(/\r\n?/g, '\n')
  if (kept === typed) return
  if (typed.trim().startsWith(kept) && kept !== typed.trim())
    throw new ToolFailure(`The field took only the first ${kept.length} characters, so it was left as it was.`)
  traffic.notice(`The field made ${JSON.stringify(kept)} of the value.`)
}

async function fill(stage: ActionContext, { value = '', checked, credential, enter }: Of<'fill'>): Promise<void> {
  const { element, deadline } = stage
  if (checked !== undefined) await element.setChecked(checked, until(deadline))
  else await (credential === undefined ? fillValue(stage, value) : fillCredential(stage, credential))
  if (enter) return pressEnter(stage)
  // A page hears of a change to a text when the field is left.
  if (checked === undefined) await element.blur(until(deadline))
}

/** Enter presses the form's first button, whose name then counts as a click's would. */
async function pressEnter({ element, traffic, deadline }: ActionContext): Promise<void> {
  const button = element.locator('xpath=ancestor::form[1]').getByRole('button').first()
  const [node] = (await button.count()) > 0 ? ((await button.ariaSnapshotJSON(until(deadline))) as AriaNode[]) : []
  suspect(traffic, 'control', node?.name ?? '')
  await element.press('Enter', until(deadline))
}

async function select({ element, traffic, deadline }: ActionContext, { options }: Of<'select'>): Promise<void> {
  suspect(traffic, 'option', options.join(', '))
  await element.selectOption(
    options.map((label) => ({ label })),
    until(deadline),
  )
}

async function upload({ element, caller, deadline }: ActionContext, { files }: Of<'upload'>): Promise<void> {
  const contents = await Promise.all(files.map((id) => caller.files.get(id)))
  const payloads = contents.map(({ name, type, bytes }) => ({ name, mimeType: type, buffer: Buffer.from(bytes) }))
  await element.setInputFiles(payloads, until(deadline))
}

function start(stage: ActionContext, action: Action): Promise<void> {
  switch (action.kind) {
    case 'click':
      return click(stage)
    case 'fill':
      return fill(stage, action)
    case 'select':
      return select(stage, action)
    case 'upload':
      return upload(stage, action)
  }
}

/** Playwright's message goes on with a log of all that it tried. The last reason in it says what was in the way. */
function causeOf({ message }: Error): string {
  const [first = ''] = message.split('\n')
  const reason = message.match(/element is not \w+|did not find some options|intercepts pointer events/g)?.at(-1)
  const covered = reason === 'intercepts pointer events' ? 'another element covers it' : reason
  return covered ?? first.replace(/^[\w.]+: (Error: )?/, '')
}

export async function act(stage: ActionContext, action: Action): Promise<void> {
  try {
    await start(stage, action)
  } catch (error) {
    const isOfPage = error instanceof Error && /^locator\./.test(error.message) && !/closed|crashed/.test(error.message)
    throw isOfPage
      ? new ToolFailure(`Could not ${action.kind} ${JSON.stringify(action.target)}: ${causeOf(error)}`)
      : error
  }
}
