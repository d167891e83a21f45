// Belay's list of effects says what the world has. A change that was due to be undone has been, exactly once, unless a
// person has chosen to leave it or a fork relies on it. No other change has been undone.

import { innerPlanOf } from '../../../core/engine/tree.js'
import { isWithin } from './keys.js'

/** Notes on the run the graphs that can undo, and each time that one of them had to. */
export function follow({ history: { program, undoRequests }, run }) {
  const open = new Map()
  const rootCauses = program.graphs[program.root].undo ?? []
  run.undoingGraphs = new Set(rootCauses.length > 0 ? [''] : [])
  run.debts = undoRequests.filter(({ runId }) => runId === run.id).map(({ at }) => ({ key: '', at, why: 'on request' }))
  return {
    before({ entry, cursor }) {
      const causes = cursor?.step.type === 'graph' ? innerPlanOf(cursor).undo : undefined
      if (causes !== undefined) run.undoingGraphs.add(cursor.key)
      if (entry.type === 'opened' && causes?.includes('cancel')) open.set(cursor.key, cursor.state)
      if (entry.type !== 'finished') return
      for (const key of open.keys()) if (isWithin(key, cursor.key)) open.delete(key)
      if (entry.outcome.status === 'failed' && causes?.includes('failure'))
        run.debts.push({ key: cursor.key, at: entry.at, why: 'as its graph failed' })
    },
    end() {
      for (const { type, at } of run.events)
        if (type === 'run.failed' && rootCauses.includes('failure'))
          run.debts.push({ key: '', at, why: 'as its run failed' })
      if (run.state !== 'cancelled') return
      if (rootCauses.includes('cancel')) open.set('', {})
      for (const [key, { outcome }] of open)
        if (outcome === undefined) run.debts.push({ key, at: Infinity, why: 'as its run was cancelled' })
    },
  }
}

export const wasLeft = ({ world }, { result }) =>
  world.askedToUndo(result.id).some(({ status }) => status === 'rejected')
export const isShared = (history, { key, runId }) =>
  history.rows('effect_uses').some((use) => use.key === key && use.run_id !== runId && use.given_up_by === null)

function checkEffect(history, effect, fail) {
  const { key, site, result, runId } = effect
  const [row, entry] = ['effects', 'journal'].map((table) => history.rows(table).find((each) => each.key === key))
  if (row === undefined || entry.state !== 'done') fail(`${result.id} was made, and Belay does not know it.`)
  const times = history.world.reversals.filter(({ id }) => id === result.id).length
  if (times > 1) fail(`${result.id} was taken back ${times} times.`)
  if ((row.undo_state === 'undone') !== (times === 1))
    fail(`${result.id} was taken back ${times} times, and its undo is listed as ${row.undo_state}.`)

  const run = history.record.find(({ id }) => id === runId)
  const debt = run.debts.find((each) => isWithin(site.key, each.key) && effect.at < each.at)
  if (times === 0 && debt && row.undo !== null && !wasLeft(history, effect) && !isShared(history, effect))
    fail(`${result.id} had to be undone ${debt.why}, and it stands.`)
  const mayBeUndone = [...run.undoingGraphs, ...run.debts.map((each) => each.key)].some((outer) =>
    isWithin(site.key, outer),
  )
  if (times === 1 && !mayBeUndone) fail(`${result.id} was undone, and nothing called for that.`)
}

export function check({ history, fail }) {
  const { effects, reversals } = history.world
  for (const effect of effects) checkEffect(history, effect, fail)
  for (const { id } of reversals)
    if (!effects.some(({ result }) => result.id === id)) fail(`${id} was taken back, and never made.`)
  const open = history.rows('journal').find(({ state, effect }) => state === 'claimed' && effect !== null)
  if (open !== undefined) fail(`The outcome of ${open.effect} is unknown, and nobody is asked.`)
}
