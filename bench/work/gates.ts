import { setTimeout as delay } from 'node:timers/promises'
import { eventually } from '../../test/support/api-client.js'
import { reset, resetPoints } from '../../test/support/histories.js'
import { report, round, spread, timed, wallClock } from '../figures.js'
import { cpuDuring, usageOf } from '../usage.js'
import { alternate, NAMES, reach, runTo } from './runs.js'

const GATED = { name: 'gated', nodes: { act: { type: 'tool', tool: 'act' } }, output: '${{ nodes.act }}' }
const IDLE_MS = 300
const WATCH_MS_A_REPEAT = 6000
/** Resets are spread out, so that they meet whatever looks for them at different points of its round. */
const RESET_EVERY_MS = 1300
const NOTICE_WITHIN_MS = 300_000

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

async function bringToGates(belay, runs) {
  await belay.upload(GATED)
  const ids = []
  let [submitted, peak] = [0, usageOf(belay.pids.worker).megabytes]
  const watch = setInterval(() => {
    peak = Math.max(peak, usageOf(belay.pids.worker).megabytes)
  }, 2000)
  const submit = async () => {
    while (submitted++ < runs) ids.push((await runTo(belay, GATED.name, 'waiting')).id)
  }
  const ms = await timed(() => Promise.all(Array.from({ length: 50 }, submit))).finally(() => clearInterval(watch))
  report(`Belay, seconds to bring ${ids.length} runs to their gates`, round(ms / 1000))
  return { ids, peak }
}

const gatesOf = new WeakMap()

/** The runs that wait at their gates, made once for each stack. Work that uses a run up replaces it. */
async function openGates(stack, runs) {
  if (!gatesOf.has(stack)) gatesOf.set(stack, await bringToGates(await stack.belay(), runs))
  return gatesOf.get(stack)
}

export async function waiting(stack, { size, repeats }) {
  const watchMs = repeats * WATCH_MS_A_REPEAT
  const [belay, servers] = [await stack.belay(), await stack.servers()]
  const { ids, peak } = await openGates(stack, size)
  await delay(watchMs)
  const cpu = await cpuDuring({ ...belay.pids, ...servers.pids }, () => delay(watchMs))
  const shares = Object.entries(cpu).map(([name, used]) => `${name} ${round((100 * used) / watchMs)}`)
  report('Belay, % of a core while they wait', shares.join(', '))
  const memory = () => round(usageOf(belay.pids.worker).megabytes)
  report(`Belay, MB of the worker's memory after ${(2 * watchMs) / 1000} s`, `${memory()} (at its peak ${round(peak)})`)
  // V8 gives its garbage back only once the process has been idle for a while.
  await delay(4 * watchMs)
  report(`The same after ${(6 * watchMs) / 1000} s`, memory())
  const inbox = () => timed(() => belay.get('/v1/approvals?status=pending'))
  report("Belay, ms for the inbox's first page", spread((await alternate({ inbox }, 30)).inbox))
  const oldest = async () => {
    ids.push((await runTo(belay, GATED.name, 'waiting')).id)
    return decide(belay, ids.shift())
  }
  report('Belay, ms from decision to effect, for the oldest', spread((await alternate({ oldest }, 20)).oldest))
}

/** The point of a workflow task that did nothing. A workflow that is reset to it makes no call, and so cannot tell. */
async function quietPoint(temporal, id) {
  const { length } = await resetPoints(temporal, id)
  await temporal.workflow.getHandle(id).signal('unhandled')
  return eventually(async () => (await resetPoints(temporal, id))[length])
}

export async function resets(stack, { size, repeats }) {
  const [belay, { temporal }] = [await stack.belay(), await stack.servers()]
  const { ids } = await openGates(stack, size)
  const points = {
    'to the first task': async (id) => (await resetPoints(temporal, id))[0],
    'to a task that makes no call': (id) => quietPoint(temporal, id),
  }
  if (ids.length < 2 * repeats) throw new Error(`${repeats} repeats take a --size of ${2 * repeats}.`)
  const unused = [...ids]
  async function seconds(pointOf, index) {
    const id = unused.shift()
    await delay(index * RESET_EVERY_MS)
    const point = await pointOf(id)
    const shown = async () => {
      await delay(75)
      return (await belay.events(id, 'run.reloaded')).length > 0
    }
    return (await timed(() => reset(temporal, id, point).then(() => eventually(shown, NOTICE_WITHIN_MS)))) / 1000
  }
  for (const [label, pointOf] of Object.entries(points)) {
    const samples = await Promise.all(Array.from({ length: repeats }, (_, index) => seconds(pointOf, index)))
    report(`Belay, seconds to show a reset ${label}`, spread(samples))
  }
}
