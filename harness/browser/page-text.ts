// A page as compact text, made from its accessibility tree. Controls are written as targets name them.

import type { Frame, Page } from 'playwright-core'
import { speaksOfChange } from '../../core/browser/changes.js'
import { abridge } from '../../core/values/text.js'

const MAX_TEXT_LENGTH = 500_000
const MOST_OPTIONS = 100
const STATES = ['checked', 'disabled', 'expanded', 'invalid', 'pressed', 'required', 'selected'] as const
const CELLS = ['cell', 'gridcell', 'columnheader', 'rowheader']
/** These only hold other things, so their role says nothing that a reader needs. */
const PLAIN = [...CELLS, 'row', 'rowgroup', 'table', 'list', 'listitem', 'paragraph', 'document', 'generic', 'text']
const INLINE = ['strong', 'emphasis', 'code', 'superscript', 'subscript', 'time', 'mark']

export type AriaNode = Partial<Record<(typeof STATES)[number], boolean | string>> & {
  role: string
  name?: string
  text?: string
  url?: string
  placeholder?: string
  children?: (AriaNode | string)[]
}

function controlOf(node: AriaNode): string {
  const { role, name, placeholder } = node
  const states = STATES.filter((state) => node[state]).map((state) => ` [${state}]`)
  const hint = placeholder ? ` [placeholder ${JSON.stringify(placeholder)}]` : ''
  return `${role}${name ? ` ${JSON.stringify(name)}` : ''}${states.join('')}${hint}`
}

function optionsOf({ children = [] }: AriaNode): AriaNode[] {
  return children.flatMap((child) =>
    typeof child === 'string' ? [] : child.role === 'option' ? [child] : optionsOf(child),
  )
}

function choiceOf(node: AriaNode, options: AriaNode[]): string {
  const names = (some: AriaNode[]): string =>
    some.map(({ name, text }) => JSON.stringify(name ?? text ?? '')).join(', ')
  const more = options.length > MOST_OPTIONS ? ` and ${options.length - MOST_OPTIONS} more` : ''
  return `${controlOf(node)}: ${names(options.filter(({ selected }) => selected))} of ${names(options.slice(0, MOST_OPTIONS))}${more}`
}

function linesOf(node: AriaNode | string): string[] {
  if (typeof node === 'string') return [node]
  const { role, name, text, children = [] } = node
  if (role === 'iframe') return []
  const options = role === 'combobox' || role === 'listbox' ? optionsOf(node) : []
  if (options.length > 0) return [choiceOf(node, options)]

  const parts = children.map(linesOf)
  const inside = text === undefined ? parts.flat() : [text]
  // A row that holds a whole table only lays the page out.
  if (role === 'row' && parts.length > 0 && parts.every(({ length }) => length <= 4))
    return [`| ${parts.map((cell) => cell.join(' ')).join(' | ')} |`]
  if (PLAIN.includes(role) || INLINE.includes(role)) {
    const lines = inside.length === 0 && name ? [name] : inside
    return role === 'paragraph' ? [lines.join(' ')] : lines
  }
  if (inside.length > 1) return [`${controlOf(node)}:`, ...inside.map((line) => `  ${line}`)]
  return [inside[0] === undefined || inside[0] === name ? controlOf(node) : `${controlOf(node)}: ${inside[0]}`]
}

function suspectsIn(node: AriaNode | string, base: string): string[] {
  if (typeof node === 'string') return []
  const { url, name = '', children = [] } = node
  const isSuspect = url !== undefined && !url.startsWith('#') && URL.canParse(url, base) && speaksOfChange(name)
  return isSuspect ? [new URL(url, base).href] : children.flatMap((child) => suspectsIn(child, base))
}

/** `suspects` are the URLs of the links whose names speak of a change. */
export type Reading = { text: string; suspects: string[] }

async function readFrame(frame: Frame, timeout: number): Promise<Reading> {
  const nodes = (await frame.locator(':root').ariaSnapshotJSON({ timeout })) as AriaNode[]
  const text = nodes.flatMap(linesOf).join('\n')
  const heading = frame.parentFrame() === null || text === '' ? '' : `[frame ${frame.name()}`.trim().concat(']\n')
  return { text: heading + text, suspects: nodes.flatMap((node) => suspectsIn(node, frame.url())) }
}

/** A frame whose first document was never answered has no URL, and nothing in it can be asked. */
export function framesOf(page: Page): Frame[] {
  return page.frames().filter((frame) => frame.url() !== '' && !frame.isDetached())
}

/** The newest window comes first. `front` is the first that shows anything. */
export async function readWindows(windows: Page[], timeout: number): Promise<Reading & { front?: Page }> {
  const texts: string[] = []
  const suspects: string[] = []
  let front: Page | undefined
  for (const page of windows) {
    const frames = await Promise.all(framesOf(page).map((frame) => readFrame(frame, timeout)))
    const text = frames.flatMap((frame) => frame.text || []).join('\n')
    if (text === '') continue
    const isMain = page === windows.at(-1)
    texts.push(isMain && front === undefined ? text : `[${isMain ? 'main window' : 'pop-up window'}]\n${text}`)
    suspects.push(...frames.flatMap((frame) => frame.suspects))
    front ??= page
  }
  return { text: abridge(texts.join('\n\n'), MAX_TEXT_LENGTH), suspects, front }
}
