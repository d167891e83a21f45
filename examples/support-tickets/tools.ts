import { createHash } from 'node:crypto'
import { mkdir, readdir, readFile, rename, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { defineTool, z } from 'belay'

const DESK = resolve(process.env.BELAY_HOME || '.belay', 'desk')
const HELP = new URL('help/', import.meta.url)

/** Made-up orders, standing in for a shop's database. */
const ORDERS = [
  { id: 'A-100', customer: 'customer@example.com', item: 'One month', totalUsd: 8 },
  { id: 'A-101', customer: 'customer@example.com', item: 'One year', totalUsd: 80 },
  { id: 'A-102', customer: 'other@example.com', item: 'One year for ten users', totalUsd: 800 },
]

const refusal = (message: string): Error => Object.assign(new Error(message), { retryable: false })

/** Writes a file whole or not at all. */
async function save(name: string, record: object): Promise<void> {
  await mkdir(DESK, { recursive: true })
  await writeFile(join(DESK, `${name}.partial`), JSON.stringify(record, null, 2))
  await rename(join(DESK, `${name}.partial`), join(DESK, `${name}.json`))
}

async function load(name: string): Promise<Record<string, unknown> | undefined> {
  return readFile(join(DESK, `${name}.json`), 'utf8').then(JSON.parse, (error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT') throw error
  })
}

export const listOrders = defineTool({
  name: 'list_orders',
  description: "Lists a customer's orders.",
  input: z.object({ customer: z.email() }),
  risk: 'read',
  run: ({ customer }) => ORDERS.filter((order) => order.customer === customer),
})

export const refund = defineTool({
  name: 'refund',
  description: 'Refunds an order, once. This example writes the refund to a file and moves no money.',
  input: z.object({ customer: z.email(), order: z.string(), amountUsd: z.number().positive() }),
  risk: 'irreversible',
  idempotent: true,
  concurrency: 1,
  async run({ customer, order, amountUsd }, { idempotencyKey }) {
    // The graph has checked the agent's proposal, but an approver may have edited it since.
    const paid = ORDERS.find((each) => each.id === order && each.customer === customer)
    if (!paid) throw refusal(`${customer} has no order ${order}.`)
    if (amountUsd > paid.totalUsd) throw refusal(`Order ${order} cost only $${paid.totalUsd}.`)
    const earlier = await load(`refund-${order}`)
    if (earlier && earlier.idempotencyKey !== idempotencyKey) throw refusal(`Order ${order} is already refunded.`)
    await save(`refund-${order}`, { order, amountUsd, idempotencyKey })
    return { order, amountUsd }
  },
})

export const fileBug = defineTool({
  name: 'file_bug',
  description: 'Files a bug report. This example writes it to a file.',
  input: z.object({ customer: z.email(), title: z.string(), quote: z.string() }),
  risk: 'reversible',
  idempotent: true,
  async run(report, { idempotencyKey }) {
    const id = `bug-${createHash('sha256').update(idempotencyKey).digest('hex').slice(0, 12)}`
    await save(id, report)
    return { id }
  },
})

export const searchHelp = defineTool({
  name: 'search_help',
  description: 'Gives the help articles that contain any of these words.',
  input: z.object({ words: z.array(z.string().min(3)).min(1) }),
  risk: 'read',
  async run({ words }) {
    const read = async (name: string) => ({ name, text: await readFile(new URL(name, HELP), 'utf8') })
    const articles = await Promise.all((await readdir(HELP)).map(read))
    return articles.filter(({ text }) => words.some((word) => text.toLowerCase().includes(word.toLowerCase())))
  },
})
