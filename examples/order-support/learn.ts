import { setTimeout as delay } from 'node:timers/promises'
import type { BelayClient, Lesson } from '../../sdk/index.js'
import { GRAPH } from './arms.js'
import type { Case } from './judge.js'

/** Nothing says when Belay has worded its last lesson, so `learn` ends when a pause has brought no new one. */
const aWhile = (): Promise<void> => delay(120_000)

async function runApprovingAll(belay: BelayClient, { message }: Case): Promise<void> {
  const { id: runId } = await belay.submit({ graph: GRAPH, input: { message } })
  while ((await belay.wait(runId)).status === 'waiting') {
    const { data: approvals } = await belay.listApprovals({ runId, status: 'pending' })
    for (const { id, args } of approvals) await belay.decide(id, { decision: 'approve', args: args ?? undefined })
  }
}

/** Trials teach nothing, so the cases run as ordinary runs. Every lesson that they lead to is accepted as it comes. */
export async function learn(belay: BelayClient, cases: Case[], pause = aWhile): Promise<Lesson[]> {
  await Promise.all(cases.map((each) => runApprovingAll(belay, each)))
  const accepted: Lesson[] = []
  for (;;) {
    await pause()
    const { data: proposed } = await belay.listLessons({ graph: GRAPH, status: 'proposed' })
    if (proposed.length === 0) return accepted
    for (const { id } of proposed) accepted.push(await belay.acceptLesson(id))
  }
}
