// Measures the arms that are named, or all three, on a Belay that runs this example's config.

import { parseArgs } from 'node:util'
import { BelayClient } from '../../sdk/index.js'
import { ARMS, type Arm, GRAPH, measure } from './arms.js'
import { readCases } from './judge.js'
import { learn } from './learn.js'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { cases: { type: 'string', default: 'held-out' }, trials: { type: 'string', default: '4' } },
})
const arms = positionals.length > 0 ? positionals : Object.keys(ARMS)
if (!arms.every((arm): arm is Arm => Object.hasOwn(ARMS, arm)))
  throw new Error(`The arms are ${Object.keys(ARMS).join(', ')}.`)

const belay = new BelayClient({ url: process.env.BELAY_URL ?? 'http://127.0.0.1:7700', key: process.env.BELAY_KEY })

async function learnUnlessTaught(): Promise<void> {
  const { data: accepted } = await belay.listLessons({ graph: GRAPH, status: 'accepted' })
  const lessons = accepted.length > 0 ? accepted : await learn(belay, readCases('tuning'))
  for (const { rule } of lessons) console.log(`Lesson: ${rule}`)
}

for (const arm of arms) {
  if (arm === 'lessons') await learnUnlessTaught()
  console.log(arm, await measure(belay, arm, readCases(values.cases), Number(values.trials)))
}
