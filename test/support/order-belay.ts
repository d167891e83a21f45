// Importing this starts a Belay for the test file, with two people's keys and tools that take and undo an order.

import { beforeEach } from 'vitest'
import { z } from 'zod'
import { spyTool, useBelay } from './belay.js'

export const KEYS = { ann: 'a'.repeat(32), bob: 'b'.repeat(32) }

const undo = (tool) => ({ undo: { tool, args: { item: '${{ args.item }}' } } })
export const reserve = spyTool('reserve', 'reversible', undo('release'))
export const release = spyTool('release', 'reversible')
export const pack = spyTool('pack', 'reversible', undo('unpack'))
export const unpack = spyTool('unpack', 'reversible')
export const notify = spyTool('notify', 'reversible')
export const refund = spyTool('refund', 'irreversible', {
  input: z.object({ amount: z.number(), note: z.string().trim().optional() }),
})
export const bill = spyTool('bill', 'irreversible', { output: z.object({ receipt: z.string(), total: z.number() }) })
export const slow = spyTool('slow', 'irreversible', { timeout: '200ms' })
const tools = [reserve, release, pack, unpack, notify, refund, bill, slow]

export const belay = useBelay({
  tools: tools.map((tool) => tool.definition),
  keys: Object.entries(KEYS).map(([name, key]) => ({ name, key, roles: ['submit', 'approve', 'read', 'admin'] })),
})

beforeEach(() => {
  for (const tool of tools) tool.reset()
})

/** Calls the tools one after another, each from a node of its own name. */
export function inTurn(...names) {
  const node = (tool, index) => ({ type: 'tool', tool, args: { item: 'rope' }, needs: names.slice(0, index) })
  return { nodes: Object.fromEntries(names.map((tool, index) => [tool, node(tool, index)])) }
}

/** A run that has reserved and then released, and a request to fork it that cannot know whether the first stands. */
export async function reservedAndReleased() {
  const { reserve, release } = inTurn('reserve', 'release').nodes
  const think = { type: 'value', value: 1, needs: ['reserve'] }
  const { id } = await belay.run({ nodes: { reserve, think, release: { ...release, needs: ['think'] } } })
  return { id, request: { from: 'think' } }
}

/** Starts a refund, and gives its approval. */
export async function askToRefund(amount, more = {}) {
  const id = await belay.start({ nodes: { pay: { type: 'tool', tool: 'refund', args: { amount }, ...more } } })
  return (await belay.pending(id))[0]
}

export function fails(tool, message) {
  tool.behave = () => {
    throw Object.assign(new Error(message), { retryable: false })
  }
}
