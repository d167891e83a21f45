import type { Path } from '../../values/path.js'
import { LIMITS } from '../limits.js'
import type { Report } from '../report.js'

export type Finding = {
  message: string
  remedy: string
  /** It goes wrong whenever it is reached. */
  certain: boolean
  /** The field that is not there, if that is the fault. */
  field?: string
}

/** A place in the file. It is `excused` if the graph may work although this part fails, so a fault is only a warning. */
export type Place = { path: Path; excused: boolean }

/** Holds what is found until the whole graph has been seen, as a test in one node can guard a read in another. */
export class Findings {
  private readonly certain: [Path, Finding][] = []
  private readonly doubtful: [Path, Finding][] = []
  private readonly tested: Set<string> = new Set()

  add({ path, excused }: Place, finding: Finding): void {
    const list = finding.certain && !excused ? this.certain : this.doubtful
    if (list.length < LIMITS.problems) list.push([path, finding])
  }

  /** The graph allows for a field of this name being absent, so a read of it may never be reached. */
  noteTest(field: string): void {
    this.tested.add(field)
  }

  reportTo(report: Report): void {
    for (const [path, { message, remedy, field }] of this.certain) {
      if (field !== undefined && this.tested.has(field)) report.warn(path, message, remedy)
      else report.error(path, message, remedy)
    }
    for (const [path, { message, remedy }] of this.doubtful) report.warn(path, message, remedy)
  }
}
