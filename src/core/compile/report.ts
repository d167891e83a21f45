import { distance } from 'fastest-levenshtein'
import { formatPath, type Path } from '../schema/path.js'
import { abridge } from '../text.js'
import { LIMITS } from './limits.js'

export type Problem = { path: string; message: string; line?: number; remedy?: string }

const MOST_LISTED = 12

/** Gathers every problem of one upload, so that a user can fix them all in one go. */
export class Report {
  readonly errors: Problem[] = []
  readonly warnings: Problem[] = []
  /** Part of the graph could not be read, so a missing edge or reader proves nothing. */
  incomplete: boolean = false

  constructor(private readonly lineOf: (path: Path) => number | undefined) {}

  get isFull(): boolean {
    return this.errors.length >= LIMITS.problems
  }

  error(path: Path, message: string, remedy?: string): void {
    this.add(this.errors, path, message, remedy)
  }

  warn(path: Path, message: string, remedy: string): void {
    this.add(this.warnings, path, message, remedy)
  }

  unknown(path: Path, kind: string, name: string, known: Iterable<string>, otherwise?: string): void {
    if (this.isFull) return
    this.error(path, `unknown ${kind} "${abridge(name, 100)}"`, suggest(name, [...known], otherwise))
  }

  private add(problems: Problem[], at: Path, message: string, remedy: string | undefined): void {
    if (problems.length >= LIMITS.problems) return
    const path = formatPath(at)
    if (problems.some((problem) => problem.path === path && problem.message === message)) return
    const line = this.lineOf(at)
    problems.push({ path, message, ...(line === undefined ? {} : { line }), ...(remedy ? { remedy } : {}) })
  }
}

export function suggest(name: string, known: readonly string[], otherwise?: string): string | undefined {
  const near = name.length <= 100 ? nearest(name, known) : undefined
  if (near !== undefined) return `did you mean "${near}"?`
  if (otherwise !== undefined || known.length === 0) return otherwise
  return `choose from ${known.slice(0, MOST_LISTED).join(', ')}${known.length > MOST_LISTED ? ', …' : ''}`
}

function nearest(name: string, known: readonly string[]): string | undefined {
  let best: string | undefined
  let bound = name.length < 4 ? 2 : Math.max(3, name.length / 3)
  for (const candidate of known) {
    const edits = distance(name.toLowerCase(), candidate.toLowerCase())
    if (edits < bound && edits < name.length) [best, bound] = [candidate, edits]
  }
  return best
}
