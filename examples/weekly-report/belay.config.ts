import { createHash } from 'node:crypto'
import { mkdir, writeFile } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { defineConfig, defineTool, z } from 'belay'

/** Made-up figures, standing in for a database. */
const SALES = {
  north: { revenue: 48200, orders: 312 },
  south: { revenue: 31750, orders: 204 },
  east: { revenue: 27400, orders: 188 },
  west: { revenue: 55900, orders: 371 },
}

const querySales = defineTool({
  name: 'query_sales',
  description: "Gives this week's revenue, in US dollars, and number of orders for each region.",
  input: z.object({ regions: z.array(z.enum(['north', 'south', 'east', 'west'])) }),
  risk: 'read',
  run: ({ regions }) => regions.map((region) => ({ region, ...SALES[region] })),
})

const sendEmail = defineTool({
  name: 'send_email',
  description: 'Sends an e-mail. This example writes it to a file in the outbox folder instead of delivering it.',
  input: z.object({ to: z.email(), subject: z.string().regex(/^[^\r\n]*$/), body: z.string() }),
  risk: 'irreversible',
  idempotent: true,
  async run({ to, subject, body }, { idempotencyKey }) {
    const outbox = resolve(process.env.BELAY_HOME || '.belay', 'outbox')
    // The name comes from the key, so a retry writes the same file again instead of a second one.
    const file = join(outbox, `${createHash('sha256').update(idempotencyKey).digest('hex').slice(0, 16)}.eml`)
    const headers = [
      'From: reports@example.com',
      `To: ${to}`,
      `Subject: ${subject}`,
      `Date: ${new Date().toUTCString()}`,
      'Content-Type: text/plain; charset=utf-8',
    ]
    await mkdir(outbox, { recursive: true })
    await writeFile(file, [...headers, '', ...body.split(/\r?\n/), ''].join('\r\n'))
    return { file, note: 'Written to this file. No e-mail was delivered.' }
  },
})

// The model `default` comes from BELAY_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL.
export default defineConfig({ tools: [querySales, sendEmail], graphs: './graphs' })
