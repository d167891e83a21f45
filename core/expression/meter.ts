// Counts the work of an expression, and stops one that would take too much.

import type { Json } from '../values/json.js'
import { Fault } from './errors.js'

// A replay must fail or pass as the first run did, so costs are counted, never timed, and may only be lowered.
const MAX_STEPS = 10_000_000
const MAX_RESULT_SIZE = 64_000_000
const MAX_VALUE_DEPTH = 500
const CHARACTERS_PER_STEP = 8

const OVER_ALLOWANCE = Symbol('over the allowance')
/** What `withinSteps` still allows. Evaluation never waits, so one count serves all callers. */
let allowance = Infinity

/** Runs `work` unless its expressions take more than `steps` together. `payer` is charged for them in any case. */
export function withinSteps<T>(
  steps: number,
  payer: { spend(steps: number): void },
  work: () => T,
): { value: T } | undefined {
  allowance = steps
  try {
    return { value: work() }
  } catch (error) {
    if (error !== OVER_ALLOWANCE) throw error
    return undefined
  } finally {
    payer.spend(steps - Math.max(0, allowance))
    allowance = Infinity
  }
}

function draw(steps: number): void {
  allowance -= steps
  if (allowance < 0) throw OVER_ALLOWANCE
}

/** The allowance of one evaluation. Work is paid for before it is done. */
export class Meter {
  private steps: number = MAX_STEPS
  private room: number = MAX_RESULT_SIZE
  /** What has been paid for once and may be used again: the members of lists, and patterns. */
  readonly members: Map<Json[], Set<string>> = new Map()
  readonly patterns: Set<string> = new Set()

  spend(steps: number): void {
    draw(steps)
    this.steps -= steps
    if (this.steps < 0) throw new Fault('it takes too much work (more than 10 million steps)', 'limit')
  }

  spendOnText(characters: number): void {
    this.spend(characters / CHARACTERS_PER_STEP)
  }

  /** Pays for printing a whole value. */
  spendOnValue(value: Json): void {
    visit(value, 0, (characters) => this.spend(3 + characters / CHARACTERS_PER_STEP))
  }

  /** Counts a value towards the result. `[x, x]` is cheap to make, but whoever stores it pays for both. */
  admit(value: Json): void {
    visit(value, 0, (characters) => {
      draw(1)
      this.room -= 8 + characters
      if (this.room < 0) throw new Fault('its result is too large (more than 64 MB)', 'limit')
    })
  }
}

export function checkDepth(depth: number): void {
  if (depth > MAX_VALUE_DEPTH) throw new Fault(`a value is nested more than ${MAX_VALUE_DEPTH} levels deep`, 'limit')
}

function visit(value: Json, depth: number, count: (characters: number) => void): void {
  count(typeof value === 'string' ? value.length : 0)
  if (typeof value !== 'object' || value === null) return
  checkDepth(depth)
  if (Array.isArray(value)) {
    for (const item of value) visit(item, depth + 1, count)
    return
  }
  for (const key of Object.keys(value)) {
    count(key.length)
    visit(value[key] ?? null, depth + 1, count)
  }
}
