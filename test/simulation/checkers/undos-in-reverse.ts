// Of two changes that are undone together, the later one is taken back first, unless a person has left it.

import { isWithin } from './keys.js'
import { isShared, wasLeft } from './world-is-balanced.js'

export function check({ history, fail }) {
  const { world } = history
  for (const run of history.record) {
    const scopeOf = ({ site }) => [...run.undoingGraphs].filter((key) => isWithin(site.key, key)).join()
    const startOf = ({ key }) => run.events.findLast(({ type, data }) => type === 'tool.started' && data.includes(key))
    const undone = world.reversals
      .filter(({ runId }) => runId === run.id)
      .map(({ id, at }) => ({ at, effect: world.effects.find(({ result }) => result.id === id) }))
      .filter(({ effect }) => !wasLeft(history, effect) && !isShared(history, effect))
      .map((each) => ({ ...each, start: startOf(each.effect), scope: scopeOf(each.effect) }))
    for (const [index, first] of undone.entries()) {
      const isOvertaken = ({ scope, start }) =>
        scope === first.scope && start.seq > first.start.seq && start.at < first.at
      const newer = undone.slice(index + 1).find(isOvertaken)
      if (newer) fail(`${first.effect.result.id} was undone before ${newer.effect.result.id}, which came after it.`)
    }
  }
}
