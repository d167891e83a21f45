import { parseArgs } from 'node:util'
import { BelayClient } from '../../sdk/index.js'
import { type Arm, measure } from './arms.js'
import { readCases } from './judge.js'

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { cases: { type: 'string', default: 'held-out' }, trials: { type: 'string', default: '4' } },
})
const belay = new BelayClient({ url: process.env.BELAY_URL ?? 'http://127.0.0.1:7700', key: process.env.BELAY_KEY })
for (const arm of positionals) console.log(arm, await measure(belay, arm as Arm, readCases(values.cases), Number(values.trials)))
