// npm run bench -- [--only chain,throughput] [--systems belay,temporal,langgraph] [--repeats 5] [--profile folder]

import { cpus, totalmem } from 'node:os'
import { parseArgs } from 'node:util'
import { withStack } from './stack.js'
import { conversation } from './work/conversation.js'
import { decision, waiting } from './work/gates.js'
import { recovery, repeats } from './work/redo.js'
import { start } from './work/start.js'
import { chain, chains, throughput } from './work/steps.js'

const WORK = { chains, chain, throughput, conversation, repeats, recovery, decision, waiting, start }
const SYSTEMS = ['belay', 'temporal', 'langgraph']

function chosen(flag, text, known) {
  const names = text?.split(',') ?? known
  const unknown = names.find((name) => !known.includes(name))
  if (unknown !== undefined) throw new Error(`--${flag} has no "${unknown}". Choose from ${known.join(', ')}.`)
  return names
}

const text = { type: 'string' } as const
const { values } = parseArgs({ options: { only: text, systems: text, repeats: text, profile: text } })
const options = {
  systems: chosen('systems', values.systems, SYSTEMS),
  repeats: Number(values.repeats ?? 5),
  profile: values.profile,
}
if (!Number.isInteger(options.repeats) || options.repeats < 1) throw new Error('--repeats takes a whole number from 1.')

const memory = Math.round(totalmem() / 2 ** 30)
console.log(`${cpus().length} × ${cpus()[0].model}, ${memory} GiB, Node ${process.versions.node}.`)
console.log('Temporal and Postgres are real, and sync every commit. The model is a scripted server.')
console.log('A figure is a median, with the least and the most in brackets.')

for (const name of chosen('only', values.only, Object.keys(WORK))) {
  console.log(`\n## ${name}`)
  // Servers of its own, so that no work inherits another's data or backlog.
  await withStack(options, (stack) => WORK[name](stack, options))
}
