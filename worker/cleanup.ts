import type { Logger } from 'pino'
import { runOfWorkspace } from '../activities/workspace.js'
import type { Harness } from '../harness/harness.js'
import type { Sql } from '../store/database.js'
import { runsUnderWay } from '../store/runs.js'

const CHECK_EVERY_MS = 2000

/**
 * Removes what dead workers left, and from then on the folders and browsers that are idle or whose runs have ended. A run
 * can end on any worker or in the API, so each worker asks about those that it has. Returns a function that stops it.
 */
export function cleanUp({ workspaces, browser }: Harness, sql: Sql, log: Logger): () => Promise<void> {
  const releaseUnneeded = async (): Promise<void> => {
    await browser?.tabs.closeUnneeded((runIds) => runsUnderWay(sql, runIds))
    await workspaces.releaseIdle()
    const ids = workspaces.unused()
    if (ids.length === 0) return
    const underWay = await runsUnderWay(sql, ids.map(runOfWorkspace))
    for (const id of ids) if (!underWay.has(runOfWorkspace(id))) await workspaces.release(id)
  }

  let round: Promise<void> | undefined
  const start = (work: () => Promise<void>): void => {
    round ??= work()
      .catch((err: unknown) => log.warn({ err }, 'Workspace folders or browsers could not be cleaned up'))
      .finally(() => {
        round = undefined
      })
  }
  start(() => workspaces.sweep())
  const timer = setInterval(start, CHECK_EVERY_MS, releaseUnneeded).unref()
  return async () => {
    clearInterval(timer)
    await round
  }
}
