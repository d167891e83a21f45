// A press is meant for the button that was under the finger when the person aimed. A form that closes can slide the
// next card's Approve under the second half of a double tap, so buttons ignore the pointer for a moment after each
// press, and after each change that may have moved them.

import { useLayoutEffect, useSyncExternalStore } from 'react'

/** The longest pause within a double click, on most systems. */
const BLOCK_MS = 500

const listeners = new Set<() => void>()
let timer: ReturnType<typeof setTimeout> | undefined

function set(next: typeof timer): void {
  clearTimeout(timer)
  timer = next
  for (const listener of listeners) listener()
}

function blockClicks(): void {
  set(setTimeout(() => set(undefined), BLOCK_MS))
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener)
  return () => listeners.delete(listener)
}

/** Call it once. The document hears of a press after the button does, so the first press is not held back. */
export function installClickGuard(): void {
  document.addEventListener('click', (event) => {
    // The path is used since the press may already have taken its target out of the page.
    const pressed = event.composedPath().some((each) => each instanceof Element && each.matches('button, a, summary'))
    if (pressed && event.detail > 0) blockClicks()
  })
  // A key that is held down would press whatever gets the focus next.
  document.addEventListener('keydown', (event) => {
    const presses = event.target instanceof Element && event.target.matches('button, input, select')
    if (presses && event.repeat && event.key === 'Enter') event.preventDefault()
  })
}

export function useAcceptsClicks(): boolean {
  return useSyncExternalStore(subscribe, () => timer === undefined)
}

/** Blocks clicks for a moment when the component appears, goes or changes its `shape`, as each may move buttons. */
export function useClickGuard(shape = ''): void {
  useLayoutEffect(() => {
    blockClicks()
    return blockClicks
  }, [shape])
}
