// What lies outside Belay: a scripted model, the services that its tools reach, and their ledger.

import { setTimeout as delay } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { startScriptedModel } from '../support/scripted-model.js'
import { startToolServer } from '../support/tool-server.js'

const effect = (tool, args, more) => ({ type: 'tool', tool, args: { job: '${{ input.job }}', ...args }, ...more })

export const GRAPH = {
  name: 'chaos',
  nodes: {
    buy: { type: 'agent', prompt: 'buy ${{ input.job }}', tools: ['look', 'pay'] },
    draft: { type: 'agent', prompt: 'draft ${{ input.job }}' },
    review: { type: 'approval', show: '${{ nodes.draft }}', onReject: { back: 'draft', max: 1 } },
    mails: {
      type: 'map',
      over: 'range(2)',
      needs: ['review'],
      node: effect('mail', { to: '${{ item }}', text: '${{ nodes.draft }}' }),
    },
    settle: effect('transfer', { amount: 10 }, { needs: ['buy', 'review'] }),
  },
  output: '${{ nodes.draft }}',
}
export const EFFECTS_PER_RUN = 4

export async function startWorld(random) {
  /** Effects that took place, each with whether a person had agreed to exactly it by then. */
  const ledger = []
  const agreed = []
  const happened = (key) => ledger.some(({ idempotencyKey }) => idempotencyKey === key)

  const model = await startScriptedModel(async ({ messages }) => {
    model.requests.length = 0
    await delay(random() * 200)
    const [task, job] = messages[0].content.split(' ')
    if (task === 'draft') return messages.length === 1 ? 'first draft' : 'second draft'
    const call = (name) => ({ calls: [{ name, args: { job: Number(job), amount: 10 } }] })
    return [call('look'), call('pay'), 'bought'][(messages.length - 1) / 2]
  })
  const tools = await startToolServer(async (tool, { args, idempotencyKey }) => {
    if (tool === 'reconcile') return { done: happened(idempotencyKey), result: 'done' }
    if (tool === 'look') return 'seen'
    // Only the mail service knows what an idempotency key is for.
    if (tool !== 'mail' || !happened(idempotencyKey)) {
      ledger.push({
        tool,
        args,
        idempotencyKey,
        approved: agreed.some((each) => isDeepStrictEqual(each, { tool, args })),
      })
    }
    // The moment between an effect and its reply is the one that matters, so it is made long.
    await delay(random() * 1500)
    return 'done'
  })

  return {
    modelUrl: model.url,
    toolsUrl: tools.url,
    ledger,
    happened,
    agree: (tool, args) => agreed.push({ tool, args }),
    close: () => Promise.all([model.close(), tools.close()]),
  }
}
