// Commands that read runs.

import { allPages, type Found, type RunQuery } from '../../sdk/client.js'
import { connect } from '../connect.js'
import type { ExitCode } from '../exit.js'
import { type FollowFlags, follow, outageNotes } from '../follow/follow.js'
import { type RunFilterFlags, runFilterOf } from '../input/run-flags.js'
import type { Invocation } from '../invocation.js'
import { type PageFlags, showPage } from '../listing.js'
import { completeRunId } from '../run-id.js'
import { logLine } from '../view/event.js'
import { waitsForWorkers } from '../view/missing-worker.js'
import { describeRun, listFailures, listRuns } from '../view/run.js'

type Filter = PageFlags & RunFilterFlags

function noteIfIncomplete({ terminal }: Invocation, { incomplete }: Found<unknown>): void {
  if (incomplete) terminal.note('Some runs are still being indexed, and may be missing. Try again shortly.', 'yellow')
}

export async function runs(
  invocation: Invocation,
  id: string | undefined,
  flags: Filter & Pick<RunQuery, 'status' | 'purpose'>,
): Promise<void> {
  const client = connect(invocation)
  if (id !== undefined) {
    const run = await client.getRun(await completeRunId(invocation, id))
    const mayWait = run.endedAt === null && !invocation.terminal.json
    const waits = mayWait ? await waitsForWorkers(allPages((after) => client.listEvents(run.id, { after }))) : []
    return invocation.terminal.result(run, describeRun(run, waits))
  }
  const { status, purpose, limit, after } = flags
  const page = await client.listRuns({ ...runFilterOf(flags), status, purpose, limit, after })
  showPage(invocation.terminal, page, listRuns, 'No runs.')
  noteIfIncomplete(invocation, page)
}

export async function failures(invocation: Invocation, flags: Filter): Promise<void> {
  const { limit, after } = flags
  const page = await connect(invocation).listFailures({ ...runFilterOf(flags), limit, after })
  showPage(invocation.terminal, page, listFailures, 'No failed runs.')
  noteIfIncomplete(invocation, page)
  if (page.data.length > 0)
    invocation.terminal.note(
      'With the same flags and --group <id>, belay runs lists a group and belay retry-all retries it.',
      'dim',
    )
}

export async function watch(invocation: Invocation, id: string, flags: FollowFlags): Promise<ExitCode> {
  const client = connect(invocation)
  return follow(client, invocation.terminal, await client.getRun(id), flags)
}

export async function events(
  invocation: Invocation,
  id: string,
  flags: { after?: number; follow?: boolean },
): Promise<void> {
  const client = connect(invocation)
  const { terminal } = invocation
  // The stream would wait for ever at a wrong address.
  if (flags.follow) await client.getRun(id)
  const source = flags.follow
    ? client.events(id, { after: flags.after, ...outageNotes(terminal) })
    : allPages((after) => client.listEvents(id, { after: after ?? flags.after }))
  for await (const event of source) terminal.result(event, event.type === 'model.delta' ? '' : logLine(event))
}
