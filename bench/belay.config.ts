import { act, step } from './tools.js'

const tool = (name, risk, run, more) => ({ name, description: name, input: { type: 'object' }, risk, run, ...more })

export default {
  models: {
    default: {
      baseUrl: process.env.MODEL_URL,
      model: 'scripted',
      contextWindow: 128_000,
      price: { input: 1, output: 2 },
    },
  },
  tools: [
    tool('step', 'read', step),
    tool('local_step', 'read', step, { local: true }),
    tool('effect_step', 'reversible', step),
    tool('act', 'irreversible', act),
  ],
}
