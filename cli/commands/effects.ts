// Commands that show what a run has done to the world, and take it back.

import type { Effect } from '../../core/contract/effect.js'
import { allPages, type BelayClient } from '../../sdk/client.js'
import { connect } from '../connect.js'
import { EXIT, type ExitCode } from '../exit.js'
import { followAftermath } from '../follow/aftermath.js'
import type { FollowFlags } from '../follow/follow.js'
import type { Invocation } from '../invocation.js'
import { collect, type PageFlags, showPage } from '../listing.js'
import { effectsUnder, listEffects } from '../view/effect.js'

export async function effects(invocation: Invocation, id: string, { limit, after }: PageFlags): Promise<void> {
  const page = await connect(invocation).listEffects(id, { limit, after })
  showPage(invocation.terminal, page, listEffects, 'No effects.')
}

async function notUndone(client: BelayClient, id: string): Promise<Effect[]> {
  const all = await collect(allPages((after) => client.listEffects(id, { after })))
  return all.filter(({ status }) => status !== 'undone')
}

async function lastSeq(client: BelayClient, id: string): Promise<number> {
  let last = 0
  for await (const { seq } of allPages((after) => client.listEvents(id, { after, limit: 1000 }))) last = seq
  return last
}

export async function undo(
  invocation: Invocation,
  id: string,
  flags: FollowFlags & { dryRun?: boolean },
): Promise<ExitCode> {
  const client = connect(invocation)
  const { terminal } = invocation
  const { data: planned } = await client.forecastUndo(id)
  const plannedIds = new Set(planned.map((effect) => effect.id))
  const isPlanned = (effect: Effect): boolean => plannedIds.has(effect.id)
  const standing = (await notUndone(client, id)).filter((effect) => !isPlanned(effect))
  const plan = [
    ...(planned.length === 0 ? ['There is nothing to undo.'] : effectsUnder('To be undone, in this order', planned)),
    ...effectsUnder('Will stand', standing, true),
  ].join('\n')
  if (flags.dryRun || planned.length === 0) {
    terminal.result(flags.dryRun ? { undo: planned, stand: standing } : await client.getRun(id), plan)
    return EXIT.ok
  }

  terminal.note(plan)
  if (flags.detach) {
    terminal.result(await client.undo(id), id)
    return EXIT.ok
  }
  const after = await lastSeq(client, id)
  await client.undo(id)
  const run = await followAftermath(client, terminal, id, after, flags)
  if (typeof run === 'number') return run
  const left = await notUndone(client, id)
  const missed = left.filter(isPlanned).length
  const summary = [`Undid ${planned.length - missed} of ${planned.length}.`, ...effectsUnder('Not undone', left, true)]
  terminal.result(run, summary.join('\n'), missed > 0 ? 'red' : undefined)
  return missed > 0 ? EXIT.failed : EXIT.ok
}
