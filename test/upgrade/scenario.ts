// The runs that upgrade fixtures hold, and the config that they were made with. Graphs may be added here, never changed.

import { spyTool } from '../support/belay.js'

export const tools = {
  look: spyTool('look', 'read'),
  pay: spyTool('pay', 'irreversible'),
  file: spyTool('file', 'reversible'),
}
export const config = { tools: Object.values(tools).map((tool) => tool.definition) }

/** The scripted model: it looks, pays if it has the tool, and then answers. */
export function script({ messages, tools: offered = [] }) {
  const next = offered[messages.filter(({ role }) => role === 'tool').length]
  if (messages.some(({ content }) => content?.includes('<rubric>'))) return '{"reason":"Fine.","pass":true}'
  return next ? { calls: [{ name: next.function.name, args: { amount: 5 } }] } : `Reply ${messages.length}`
}

export const SUBGRAPH = {
  name: 'payment',
  input: { type: 'object' },
  nodes: { pay: { type: 'tool', tool: 'pay', args: '${{ input }}' } },
  output: '${{ nodes.pay.n }}',
}

export const GRAPH = {
  name: 'everything',
  budget: { tokens: 100_000, usd: 1, time: '1h' },
  state: { log: { reducer: 'append' } },
  nodes: {
    start: { type: 'value', value: '${{ input.text }}', writes: { log: ['start'] } },
    pick: { type: 'router', routes: [{ if: 'size(nodes.start) > 0', to: 'draft' }], default: 'unused' },
    unused: { type: 'value', value: null },
    draft: {
      type: 'agent',
      prompt: '${{ nodes.start }}',
      tools: ['look'],
      memory: 'thread',
      checks: [{ assert: 'size(calls) > 0' }, { judge: 'It is polite.' }],
    },
    review: { type: 'approval', show: '${{ nodes.draft }}', onReject: { back: 'draft', max: 1 } },
    buy: {
      type: 'agent',
      prompt: 'Buy.',
      tools: ['look', 'pay'],
      needs: ['review'],
      timeout: '1h',
      checks: [{ tool: 'look' }],
    },
    payments: {
      type: 'map',
      over: 'range(2)',
      needs: ['review'],
      node: { type: 'graph', graph: 'payment', input: { n: '${{ item }}' } },
    },
    nap: { type: 'wait', for: '10ms' },
    paid: { type: 'wait', event: 'paid', needs: ['buy', 'payments', 'nap'] },
    file: { type: 'tool', tool: 'file', args: { paid: '${{ nodes.paid }}' }, writes: { log: ['file'] } },
  },
  output: '${{ [nodes.draft, nodes.buy, nodes.payments, nodes.file, state.log] }}',
}

/** Long enough to go through the payload codec. */
export const INPUT = { text: `Write.\u0000${' please'.repeat(700)}` }
export const OUTPUT = ['Reply 5', 'Reply 5', [0, 1], { paid: 'yes' }, ['start', 'file']]

/** Answers whatever a run waits for, until it ends or `steps` answers have been given. */
export async function moveOn(belay, id, steps = Infinity) {
  for (let step = 0; ; step++) {
    const run = await belay.settled(id)
    if (run.status !== 'waiting' || step >= steps) return run
    const [approval] = await belay.all(`/v1/approvals?status=pending&runId=${id}`)
    if (approval === undefined)
      await belay.post(`/v1/runs/${id}/signals/paid`, '"yes"', { 'content-type': 'application/json' })
    else await belay.decide(approval, approval.show === 'Reply 3' ? 'reject' : 'approve')
  }
}
