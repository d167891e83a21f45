import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { defineTool, z } from 'belay'

const PAYMENTS_URL = process.env.PAYMENTS_URL || 'http://127.0.0.1:7790'
const WAREHOUSE = process.env.WAREHOUSE || '.belay/warehouse'

async function post(path: string, body: object, context: { idempotencyKey: string; signal: AbortSignal }) {
  const response = await fetch(PAYMENTS_URL + path, {
    method: 'POST',
    headers: { 'content-type': 'application/json', 'idempotency-key': context.idempotencyKey },
    body: JSON.stringify(body),
    signal: context.signal,
  })
  // The status tells Belay what happened: nothing after a 4xx, and nobody knows after a 5xx.
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status })
  return response.json()
}

export const charge = defineTool({
  name: 'charge',
  description: 'Charges the customer for an order, in dollars.',
  input: z.object({ order: z.string(), amount: z.number().positive() }),
  output: z.object({ id: z.string(), amount: z.number() }),
  risk: 'irreversible',
  idempotent: true,
  undo: { tool: 'refund', args: { charge: '${{ result.id }}' } },
  async run(args, context) {
    await post('/charges', { ...args, callbackUrl: context.callbackUrl }, context)
    return context.pending({ timeout: '10m' })
  },
})

export const refund = defineTool({
  name: 'refund',
  description: 'Pays a charge back in full.',
  input: z.object({ charge: z.string() }),
  risk: 'irreversible',
  idempotent: true,
  run: (args, context) => post('/refunds', args, context),
})

// The warehouse is a folder, with one file for each reservation and each parcel.
const name = z.string().regex(/^[\w-]+$/)

function file(shelf: string, id: string, content: object): string {
  mkdirSync(join(WAREHOUSE, shelf), { recursive: true })
  writeFileSync(join(WAREHOUSE, shelf, id), JSON.stringify(content))
  return id
}

export const reserve = defineTool({
  name: 'reserve',
  description: 'Sets an item aside for an order.',
  input: z.object({ order: z.string(), item: z.string() }),
  risk: 'reversible',
  idempotent: true,
  undo: { tool: 'release', args: { reservation: '${{ result.id }}' } },
  run: (args, { idempotencyKey }) => ({ id: file('reserved', idempotencyKey, args) }),
})

export const release = defineTool({
  name: 'release',
  description: 'Puts a reserved item back on sale.',
  input: z.object({ reservation: name }),
  risk: 'reversible',
  idempotent: true,
  run({ reservation }) {
    rmSync(join(WAREHOUSE, 'reserved', reservation), { force: true })
    return { released: reservation }
  },
})

export const ship = defineTool({
  name: 'ship',
  description: 'Hands a reserved item that has been paid for to the carrier.',
  input: z.object({ order: z.string(), reservation: name, charge: z.string() }),
  risk: 'irreversible',
  idempotent: true,
  run(args, { idempotencyKey }) {
    if (existsSync(join(WAREHOUSE, 'closed')))
      throw Object.assign(new Error('The warehouse is closed.'), { retryable: false, outcomeUnknown: false })
    return { parcel: file('shipped', idempotencyKey, args) }
  },
})
