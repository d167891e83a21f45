// Finds the one element that a call means. A target is a description, so it still holds after a rebuild or in a graph.

import { setTimeout as delay } from 'node:timers/promises'
import type { Frame, Locator, Page } from 'playwright-core'
import { ToolFailure } from '../builtin/tool.js'
import { framesOf } from './page-text.js'
import type { Target } from './session.js'

const LOOK_EVERY_MS = 100
/** The innermost ones, since old pages are laid out with tables. */
const ROWS = 'tr:not(:has(tr)), li:not(:has(li)), [role=row]'

/** A pattern for the text, however it is spaced. With `whole`, INV-1 is not found in INV-10. */
function patternOf(text: string, whole = false): RegExp {
  const literal = text
    .trim()
    .replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')
    .replace(/\s+/g, '\\s+')
  return new RegExp(whole ? `(^|[^\\w-])${literal}($|[^\\w-])` : literal)
}

function matchesIn(frame: Frame, { role, name, label, text = '', row }: Target): Locator {
  const scope = row === undefined ? frame : frame.locator(ROWS).filter({ has: frame.getByText(patternOf(row, true)) })
  if (role !== undefined) return scope.getByRole(role as Parameters<Frame['getByRole']>[0], { name, exact: true })
  const matches =
    label === undefined ? scope.getByText(text, { exact: true }) : scope.getByLabel(label, { exact: true })
  return matches.filter({ visible: true })
}

/** Asks until there is an answer or the time is up. */
export async function poll<T>(deadline: number, ask: () => Promise<T | undefined>): Promise<T | undefined> {
  for (;;) {
    const answer = await ask()
    if (answer !== undefined || Date.now() >= deadline) return answer
    await delay(LOOK_EVERY_MS)
  }
}

/** A frame that is being replaced or closed has no matches. */
async function allIn(page: Page, matches: (frame: Frame) => Locator): Promise<{ frame: Frame; element: Locator }[]> {
  const inFrame = async (frame: Frame) => (await matches(frame).all()).map((element) => ({ frame, element }))
  return (await Promise.all(framesOf(page).map((frame) => inFrame(frame).catch(() => [])))).flat()
}

/** It looks in all frames of the newest window that has a match. */
export async function findTarget(
  windows: () => Page[],
  target: Target,
  deadline: number,
): Promise<{ frame: Frame; element: Locator }> {
  const { nth } = target
  const matches = await poll(deadline, async () => {
    for (const page of windows()) {
      const found = await allIn(page, (frame) => matchesIn(frame, target))
      if (found.length >= (nth ?? 1)) return found
    }
    return undefined
  })
  const match = matches?.[(nth ?? 1) - 1]
  const described = JSON.stringify(target)
  if (matches === undefined || match === undefined)
    throw new ToolFailure(
      `Nothing on the page matches ${described}. Names have to be exact, and browser_read shows them.`,
    )
  if (nth === undefined && matches.length > 1)
    throw new ToolFailure(`${matches.length} elements match ${described}. Say which one is meant with "row" or "nth".`)
  return match
}

export async function showsText(windows: Page[], text: string): Promise<boolean> {
  const wanted = patternOf(text)
  const found = await Promise.all(
    windows.map((page) => allIn(page, (frame) => frame.getByText(wanted).filter({ visible: true }))),
  )
  return found.flat().length > 0
}

export async function asksForPassword(windows: Page[]): Promise<boolean> {
  const found = await Promise.all(
    windows.map((page) => allIn(page, (frame) => frame.locator('input[type=password]:visible'))),
  )
  return found.flat().length > 0
}
