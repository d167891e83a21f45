import { setTimeout as delay } from 'node:timers/promises'
import { report, round, spread, timed, wallClock } from '../figures.js'
import { cpuDuring, usageOf } from '../usage.js'
import { alternate, NAMES, reach, runTo } from './runs.js'

const GATED = { name: 'gated', nodes: { act: { type: 'tool', tool: 'act' } }, output: '${{ nodes.act }}' }
const IDLE_MS = 300
const WAITING_RUNS = 10_000
const WATCH_MS = 30_000

/** From before the decision is sent, which is earlier than its acceptance, until the tool's first line. */
async function decide(belay, id) {
  const [approval] = await belay.pending(id)
  await delay(IDLE_MS)
  const sentAt = wallClock()
  await belay.decide(approval)
  return (await reach(belay, id, 'succeeded')).output - sentAt
}

export async function decision(stack, { systems, repeats }) {
  const ways = {}
  for (const name of systems) {
    const system = await stack[name]()
    if (name === 'belay') await system.upload(GATED)
    ways[NAMES[name]] = async () =>
      name === 'belay'
        ? decide(system, (await runTo(system, GATED.name, 'waiting')).id)
        : system.ask('decision', { idleMs: IDLE_MS })
  }
  await alternate(ways, 5)
  for (const [label, samples] of Object.entries(await alternate(ways, 6 * repeats)))
    report(`${label}, ms from decision to effect`, spread(samples))
}

export async function waiting(stack, { systems }) {
  if (!systems.includes('belay')) return
  const [belay, servers] = [await stack.belay(), await stack.servers()]
  await belay.upload(GATED)
  const ids = []
  let [submitted, peak] = [0, 0]
  const watch = setInterval(() => {
    peak = Math.max(peak, usageOf(belay.pids.worker).megabytes)
  }, 2000)
  const submit = async () => {
    while (submitted++ < WAITING_RUNS) ids.push((await runTo(belay, GATED.name, 'waiting')).id)
  }
  const ms = await timed(() => Promise.all(Array.from({ length: 50 }, submit))).finally(() => clearInterval(watch))
  report(`Belay, seconds to bring ${ids.length} runs to their gates`, round(ms / 1000))

  await delay(WATCH_MS)
  const cpu = await cpuDuring({ ...belay.pids, ...servers.pids }, () => delay(WATCH_MS))
  const shares = Object.entries(cpu).map(([name, used]) => `${name} ${round((100 * used) / WATCH_MS)}`)
  report('Belay, % of a core while they wait', shares.join(', '))
  report(
    "Belay, MB of the worker's memory",
    `${round(usageOf(belay.pids.worker).megabytes)} (at its peak ${round(peak)})`,
  )
  const inbox = () => timed(() => belay.get('/v1/approvals?status=pending'))
  report("Belay, ms for the inbox's first page", spread((await alternate({ inbox }, 30)).inbox))
  const oldest = (index) => decide(belay, ids[index])
  report('Belay, ms from decision to effect, for the oldest', spread((await alternate({ oldest }, 20)).oldest))
}
