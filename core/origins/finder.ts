// Finds tokens in values, within one allowance for a whole gate. Each value is read once.

import { isJsonObject, type Json } from '../values/json.js'
import { type Path, valueAt } from '../values/path.js'
import { tokenOf, wordsIn } from './tokens.js'

const MOST_CHARACTERS = 2_000_000
const MOST_STEPS = 10_000
const DEEPEST = 64
/** What a part of a value costs besides its text. */
const PART = 8

export class OutOfAllowance extends Error {}

function parsed(text: string): Json | undefined {
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : undefined
  } catch {
    return undefined
  }
}

export class Finder {
  private characters = MOST_CHARACTERS
  private steps = MOST_STEPS
  private readonly indexes = new Map<Json, Map<string, Path>>()

  step(count: number = 1): void {
    this.steps -= count
    if (this.steps < 0) throw new OutOfAllowance()
  }

  /** Where the value holds the token: at `likely` if it is there, and else the first place. */
  find(value: Json | undefined, token: string, likely: Path = []): Path | undefined {
    const part = likely.length > 0 ? valueAt(value, likely) : undefined
    const within = part === undefined ? undefined : this.index(part).get(token)
    if (within !== undefined) return [...likely, ...within]
    return value === undefined ? undefined : this.index(value).get(token)
  }

  holds(value: Json | undefined, token: string): boolean {
    return this.find(value, token) !== undefined
  }

  index(value: Json): Map<string, Path> {
    let index = this.indexes.get(value)
    if (index === undefined) {
      index = new Map()
      this.add(index, value, [])
      this.indexes.set(value, index)
    }
    return index
  }

  private add(index: Map<string, Path>, value: Json, path: Path): void {
    this.characters -= PART + (typeof value === 'string' ? value.length : 0)
    if (this.characters < 0) throw new OutOfAllowance()
    if (path.length > DEEPEST) return
    if (Array.isArray(value)) for (const [at, item] of value.entries()) this.add(index, item, [...path, at])
    else if (isJsonObject(value))
      for (const [key, item] of Object.entries(value))
        for (const part of [item, key]) this.add(index, part, [...path, key])
    else if (typeof value === 'string' || typeof value === 'number') this.addText(index, String(value), path)
  }

  private addText(index: Map<string, Path>, text: string, path: Path): void {
    // Many tools answer with JSON as text, which has paths too.
    const inner = parsed(text)
    if (inner !== undefined) this.add(index, inner, path)
    for (const word of wordsIn(text)) {
      const day = /^\d{4}-\d\d-\d\d(?=T)/.exec(word) ?? []
      for (const token of [tokenOf(word), ...day]) if (!index.has(token)) index.set(token, path)
    }
  }
}
