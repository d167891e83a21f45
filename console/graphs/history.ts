// One list of steps to undo and redo, for both views of a graph's text.

import { useState } from 'react'

const MOST_STEPS = 200

type Steps = { past: string[]; present: string; future: string[]; burst?: string }

export type History = {
  /**
   * Edits in a row with the same `burst` are one step. `make` is given the text from before that step, so a letter
   * that is typed and deleted again leaves no trace, such as the quotes that it needed.
   */
  edit(make: (before: string) => string, burst?: string): void
  undo?(): void
  redo?(): void
}

function stepTo({ past, present }: Steps, text: string, burst?: string): Steps {
  return { past: [...past, present].slice(-MOST_STEPS), present: text, future: [], burst }
}

/** `saved` is the text that the server has. */
export function useHistory(source: string, saved: string, change: (text: string) => void): History {
  const [steps, setSteps] = useState<Steps>({ past: [], present: source, future: [] })
  const [lastSaved, setLastSaved] = useState(saved)
  const { past, present, future } = steps
  if (saved !== lastSaved) {
    setLastSaved(saved)
    // The steps from before someone else's save lack their change, which undoing would take out unseen.
    const isOwn = saved === present || saved === past.at(-1)
    setSteps(isOwn ? { ...steps, burst: undefined } : { past: [], present: source, future: [] })
  } else if (source !== present) {
    // A change from outside the views, such as Discard, can be undone too.
    setSteps(stepTo(steps, source))
  }
  const [previous, next] = [past.at(-1), future.at(-1)]
  const go = (to: Steps): void => {
    setSteps(to)
    change(to.present)
  }
  const back = (text: string): Steps => ({ past: past.slice(0, -1), present: text, future: [] })
  return {
    edit(make, burst) {
      const start = burst !== undefined && burst === steps.burst && previous !== undefined ? back(previous) : steps
      const text = make(start.present)
      if (text !== present) go(text === start.present ? start : stepTo(start, text, burst))
    },
    undo: previous === undefined ? undefined : () => go({ ...back(previous), future: [...future, present] }),
    redo: next === undefined ? undefined : () => go({ ...stepTo(steps, next), future: future.slice(0, -1) }),
  }
}
