// The example as it ships, tested with the kit. Its payment server is a process of its own.

import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { testBelay } from 'belay/testing'
import { afterAll, afterEach, beforeAll, expect, test, vi } from 'vitest'
import { useFolder } from '../support/folders.js'

const warehouse = useFolder()
const closed = join(warehouse, 'closed')
let payments
let paymentsUrl
let belay

beforeAll(async () => {
  payments = spawn(process.execPath, ['examples/order/payments.js', '0'], { stdio: ['ignore', 'pipe', 'inherit'] })
  const [line] = await once(createInterface({ input: payments.stdout }), 'line')
  paymentsUrl = line.match(/http\S+/)[0]
  vi.stubEnv('PAYMENTS_URL', paymentsUrl).stubEnv('WAREHOUSE', warehouse)
  belay = await testBelay((await import('../../examples/order/belay.config.js')).default)
})
afterEach(() => rmSync(closed, { force: true }))
afterAll(() => {
  payments?.kill()
  return belay?.close()
})

const start = (order, amount) => belay.run('order', { order, item: 'lamp', amount })

/** The payment server answers a charge in its own time. */
const ended = async ({ id }) => belay.settle(await belay.client.wait(id, { until: 'ended' }))

const ledgerOf = async (order) =>
  (await (await fetch(`${paymentsUrl}/ledger`)).json()).filter((entry) => entry.order === order)

function onShelf(shelf, order) {
  const folder = join(warehouse, shelf)
  return (existsSync(folder) ? readdirSync(folder) : [])
    .map((id) => ({ id, ...JSON.parse(readFileSync(join(folder, id), 'utf8')) }))
    .filter((entry) => entry.order === order)
}

test('a small order is charged and shipped, and nobody is asked', async () => {
  const { status, output } = await ended(await start('small', 100))
  expect([status, await belay.client.countApprovals()]).toEqual(['succeeded', 0])
  expect(await ledgerOf('small')).toMatchObject([{ type: 'charge', id: output.charge, amount: 100 }])
  expect(onShelf('shipped', 'small')).toMatchObject([{ id: output.parcel, charge: output.charge }])
})

test('a large order is charged only once a person has approved it', async () => {
  const [gate] = (await start('large', 101)).approvals
  expect(gate).toMatchObject({ tool: 'charge', args: { amount: 101 } })
  expect(await ledgerOf('large')).toEqual([])
  const { output } = await ended(await belay.decide(gate, { decision: 'approve' }))
  expect(await ledgerOf('large')).toMatchObject([{ type: 'charge', id: output.charge, amount: 101 }])
  expect(onShelf('shipped', 'large')).toHaveLength(1)
})

test.each([
  ['failed', ({ approvals }) => belay.decide(approvals[0], { decision: 'reject' })],
  ['cancelled', async ({ id }) => belay.settle(await belay.client.cancel(id))],
])('an order that ends as %s at its gate is released, and was never charged', async (status, end) => {
  const waiting = await start(status, 900)
  expect(onShelf('reserved', status)).toHaveLength(1)
  expect((await end(waiting)).status).toBe(status)
  expect([onShelf('reserved', status), await ledgerOf(status)]).toEqual([[], []])
})

test('an order that cannot be shipped is refunded and released, and a retry charges it afresh', async () => {
  writeFileSync(closed, '')
  const { id, error, effects } = await ended(await start('late', 40))
  expect(error).toMatchObject({ node: 'ship', message: expect.stringContaining('closed') })
  const refunded = await ledgerOf('late')
  expect(refunded).toMatchObject([
    { type: 'charge', amount: 40 },
    { type: 'refund', amount: 40, id: refunded[0].id },
  ])
  expect([onShelf('reserved', 'late'), onShelf('shipped', 'late')]).toEqual([[], []])
  expect(effects.map(({ tool, status }) => `${tool} ${status}`)).toEqual(['reserve undone', 'charge undone'])

  rmSync(closed)
  const { output } = await ended(await belay.client.retry(id))
  expect(await ledgerOf('late')).toMatchObject([...refunded, { type: 'charge', id: output.charge, amount: 40 }])
  const [reservation] = onShelf('reserved', 'late')
  expect(onShelf('shipped', 'late')).toMatchObject([{ reservation: reservation.id, charge: output.charge }])
  expect(await belay.client.countApprovals({ runId: id })).toBe(0)
})
