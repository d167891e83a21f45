import { BaseSequencer } from 'vitest/node'

const LONG = /\/(chaos|dev|recovery-load|winding-up|timeouts|work-queue-crash)\.test\.ts$/

/** Vitest starts the largest files first. Some small ones take a minute, and would run alone at the end. */
export class LongFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files)
    const isLong = ({ moduleId }) => LONG.test(moduleId)
    const rest = sorted.filter((file) => !isLong(file))
    // Spread out, since several of them keep both cores busy.
    for (const [index, file] of sorted.filter(isLong).entries())
      rest.splice(rest.findIndex(({ project }) => project === file.project) + 10 * index, 0, file)
    return rest
  }
}
