// Follows what happens after a run has ended: the undoing of its effects, and the approvals that this opens.

import { setTimeout as sleep } from 'node:timers/promises'
import type { ApprovalView as Approval } from '../../core/contract/approval.js'
import type { Run } from '../../core/contract/run.js'
import { allPages, type BelayClient } from '../../sdk/client.js'
import { EXIT, type ExitCode } from '../exit.js'
import { collect } from '../listing.js'
import type { Terminal } from '../terminal.js'
import { describeWithCommands } from '../view/approval.js'
import { progressLine } from '../view/event.js'
import { askAtGate } from './ask.js'

const POLL_MS = 500

export function pendingApprovals(client: BelayClient, runId: string): Promise<Approval[]> {
  return collect(allPages((after) => client.listApprovals({ runId, status: 'pending', after })))
}

/** Shows the events after `seq`. It gives the run once nothing is being undone, or an exit code if it leaves sooner. */
export async function followAftermath(
  client: BelayClient,
  terminal: Terminal,
  id: string,
  seq: number,
  { wait }: { wait?: boolean },
): Promise<Run | ExitCode> {
  const asked = new Set<string>()
  for (let shown = seq; ; await sleep(POLL_MS)) {
    // The events are read last, so that they include all that led to the state which is acted on.
    const run = await client.getRun(id)
    const pending = run.undoing && !wait ? await pendingApprovals(client, id) : []
    for await (const event of allPages((after) => client.listEvents(id, { after: after ?? shown }))) {
      const line = progressLine(event)
      if (line !== undefined) terminal.note(...line)
      shown = event.seq
    }
    if (!run.undoing) return run

    if (pending.length > 0 && !terminal.isInteractive) {
      terminal.result(run, `The undo of run ${id} is waiting.`, 'yellow')
      for (const approval of pending) terminal.note(`\n${describeWithCommands(approval)}`)
      return EXIT.waiting
    }
    for (const approval of pending.filter((each) => !asked.has(each.id))) {
      asked.add(approval.id)
      if ((await askAtGate(client, terminal, approval.id)) === 'done') continue
      terminal.note(`\nThe undo still waits. To come back to it: belay watch ${id}`)
      return EXIT.interrupted
    }
  }
}
