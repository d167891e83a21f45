// npm run bench -- [--only chain,throughput] [--systems belay,temporal] [--size 50] [--repeats 5] [--profile folder]

import { cpus, totalmem } from 'node:os'
import { parseArgs } from 'node:util'
import { withStack } from './stack.js'
import { conversation } from './work/conversation.js'
import { decision, resets, waiting } from './work/gates.js'
import { large } from './work/large.js'
import { fairness, waiters } from './work/limits.js'
import { recovery, repeats } from './work/redo.js'
import { NAMES } from './work/runs.js'
import { search } from './work/search.js'
import { start } from './work/start.js'
import { chain, chains, throughput } from './work/steps.js'
import { streaming } from './work/streaming.js'
import { turns } from './work/turns.js'

const ALL = Object.keys(NAMES)
const FIRST_THREE = ['belay', 'temporal', 'langgraph']

/** `size` is the default of `--size`. Work of the same `setUp` shares its servers, and Belay is the default system. */
const WORK = {
  chains: { run: chains, systems: FIRST_THREE },
  chain: { run: chain, systems: ALL, size: 50 },
  throughput: { run: throughput, systems: ALL, size: 200 },
  turns: { run: turns, systems: ALL, size: 50 },
  streaming: { run: streaming, size: 200 },
  waiters: { run: waiters, size: 10_000 },
  fairness: { run: fairness, size: 200 },
  large: { run: large, size: 30 },
  conversation: { run: conversation, systems: ['belay', 'langgraph'] },
  repeats: { run: repeats },
  recovery: { run: recovery },
  decision: { run: decision, systems: FIRST_THREE },
  waiting: { run: waiting, size: 10_000, setUp: 'gates' },
  reset: { run: resets, size: 10_000, setUp: 'gates' },
  search: { run: search, size: 100_000 },
  start: { run: start },
}

function chosen(flag, text, known) {
  const names = text?.split(',') ?? known
  const unknown = names.find((name) => !known.includes(name))
  if (unknown !== undefined) throw new Error(`--${flag} has no "${unknown}". Choose from ${known.join(', ')}.`)
  return names
}

function count(flag, text) {
  if (text !== undefined && !/^[1-9]\d*$/.test(text)) throw new Error(`--${flag} takes a whole number from 1.`)
  return text && Number(text)
}

const text = { type: 'string' } as const
const { values } = parseArgs({ options: { only: text, systems: text, size: text, repeats: text, profile: text } })
const systems = chosen('systems', values.systems, ALL)
const size = count('size', values.size)
const options = { repeats: count('repeats', values.repeats) ?? 5, profile: values.profile }

const setUps = new Map()
for (const name of chosen('only', values.only, Object.keys(WORK))) {
  const { setUp = name, systems: able = ['belay'], ...work } = WORK[name]
  const own = { ...options, size: size ?? work.size, systems: systems.filter((system) => able.includes(system)) }
  if (size !== undefined && work.size === undefined) throw new Error(`"${name}" takes no --size.`)
  if (own.systems.length > 0) setUps.set(setUp, [...(setUps.get(setUp) ?? []), { name, run: work.run, own }])
}
if (setUps.size === 0) throw new Error('None of these systems does any of this work.')
if (size !== undefined && setUps.size > 1) throw new Error('--size means something else for each work. Choose one.')

const memory = Math.round(totalmem() / 2 ** 30)
console.log(`${cpus().length} × ${cpus()[0].model}, ${memory} GiB, Node ${process.versions.node}.`)
console.log('Temporal and Postgres are real, and sync every commit. The model is a scripted server.')
console.log('A figure is a median, with the least and the most in brackets.')

// Servers of its own, so that no work inherits another's data or backlog.
for (const works of setUps.values())
  await withStack(options, async (stack) => {
    for (const { name, run, own } of works) {
      console.log(`\n## ${name}${own.size === undefined ? '' : `, size ${own.size}`}`)
      const startedAt = performance.now()
      await run(stack, own)
      console.log(`(${Math.round((performance.now() - startedAt) / 1000)} s)`)
    }
  })
