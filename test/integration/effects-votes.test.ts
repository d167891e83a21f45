// What runs is what each voter saw.

import { expect, test } from 'vitest'
import { z } from 'zod'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { pendingOfKind, refusing, tool, useShop } from '../support/shop.js'

const amount = z.number().refine((value) => value !== 13, 'Not that one')
const shop = useShop({
  charge: { input: z.object({ amount, currency: z.string().default('EUR') }), output: z.object({ id: z.string() }) },
  reserve: { risk: 'irreversible', input: z.object({ amount: z.number().transform((euros) => euros * 100) }) },
  release: { risk: 'irreversible', input: z.object({ id: z.string().default(() => crypto.randomUUID()) }) },
  refund: { risk: 'irreversible', input: z.object({ amount: z.number() }) },
})
const key = (name) => ({
  name,
  key: `${name}-key-0123456789abcdef0123456789`,
  roles: ['admin', 'submit', 'read', 'approve'],
})
const [ONE, TWO] = [key('one'), key('two')]
const belay = useBelay({ tools: shop.tools, keys: [ONE, TWO] })

const decide = (who, { id }, body) => belay.as(who.key).request('POST', `/v1/approvals/${id}/decision`, body)
const signal = (id, payload) => belay.temporal.workflow.getHandle(id).signal('decision', payload)

async function atGate(name, args, gate) {
  const id = await belay.start({ nodes: { act: tool(name, args, { gate }) } })
  return { id, approval: (await belay.pending(id))[0] }
}

test('after an edit, others decide only on the arguments as they are now', async () => {
  const { id, approval } = await atGate(
    'refund',
    { amount: 900 },
    { approvals: 2, title: 'Refund ${{ args.amount }}.' },
  )
  const edited = await decide(ONE, approval, { decision: 'edit', args: { amount: 9000 } })
  expect(edited.body.title).toBe('Refund 9000.')
  const stale = [
    { decision: 'approve' },
    { decision: 'approve', args: { amount: 900 } },
    { decision: 'respond', value: 'skipped' },
    { decision: 'edit', args: { amount: 800 } },
    { decision: 'edit', args: { amount: 800 }, seen: { amount: 900 } },
  ]
  for (const body of stale)
    expect(await decide(TWO, approval, body)).toMatchObject({ status: 409, body: { code: 'arguments_changed' } })

  await decide(TWO, approval, { decision: 'approve', args: { amount: 9000 } })
  await belay.ended(id)
  expect(shop.refund.calls).toEqual([{ amount: 9000 }])
  expect(await belay.events(id, 'tool.called')).toMatchObject([{ data: { allowedBy: 'one, two' } }])
})

test('an edit meets the node’s gate anew, and loses a title that no longer fits', async () => {
  const { approval } = await atGate(
    'refund',
    { amount: 9 },
    { approvals: '${{ args.amount > 500 ? 2 : 1 }}', title: 'Refund 9' },
  )
  const { body } = await decide(ONE, approval, { decision: 'edit', args: { amount: 9000 } })
  expect(body).toMatchObject({ status: 'pending', approvals: 2, title: 'Run refund, as edited' })
})

test('a deploy that changes how the arguments are read has the person asked again', async () => {
  const { id, approval } = await atGate('refund', { amount: 40 })
  const input = z.object({ amount: z.number().transform((euros) => euros * 100), currency: z.string().default('EUR') })
  await belay.restartWorker({
    change: { tools: shop.tools.map((each) => (each.name === 'refund' ? { ...each, input } : each)) },
  })
  await belay.decide(approval)
  const second = await belay.decideNext(id)
  await belay.ended(id)
  await belay.restartWorker()
  expect([second.args, ...shop.refund.calls]).toEqual([1, 2].map(() => ({ amount: 4000, currency: 'EUR' })))
})

test('a default that is new each time is asked about once, and runs as it was shown', async () => {
  const { id, approval } = await atGate('release', {})
  await belay.decide(approval)
  expect((await belay.settled(id)).status).toBe('succeeded')
  expect(shop.release.calls).toEqual([approval.args])
})

test('an edit or an answer that the tool’s own schema refuses is refused', async () => {
  const { id, approval } = await atGate('charge', { amount: 1 })
  const refusal = (text) => ({ status: 422, body: { detail: expect.stringContaining(text) } })
  expect(await decide(ONE, approval, { decision: 'edit', args: { amount: 13 } })).toMatchObject(refusal('Not that one'))
  expect((await decide(ONE, approval, { decision: 'edit', args: { amount: 13 } })).body.errors).toEqual([
    { path: 'args.amount', message: 'Not that one' },
  ])
  expect(await decide(ONE, approval, { decision: 'respond', value: 'paid' })).toMatchObject(refusal('must be object'))

  shop.charge.behave = refusing('No reply', { status: 504 })
  await belay.decide(approval)
  const question = await pendingOfKind(belay, id, 'outcome')
  expect(await decide(ONE, question, { decision: 'respond', value: { id: 7 } })).toMatchObject(refusal('id'))
})

test.each([
  ['leaves out a field whose default was shown', 'charge', { amount: 1 }, 'approved', { amount: 2, currency: 'EUR' }],
  [
    'clears a field that had another value',
    'charge',
    { amount: 1, currency: 'USD' },
    'pending',
    { amount: 2, currency: 'EUR' },
  ],
  ['the schema turns into something else', 'reserve', { amount: 1 }, 'pending', { amount: 200 }],
])('an edit that %s shows what will run', async (_, name, proposed, status, args) => {
  const { id, approval } = await atGate(name, proposed)
  expect((await decide(ONE, approval, { decision: 'edit', args: { amount: 2 } })).body).toMatchObject({ status, args })
  if (status === 'pending') {
    expect((await decide(ONE, approval, { decision: 'approve' })).status).toBe(409)
    await decide(ONE, approval, { decision: 'approve', args })
  }
  await belay.ended(id)
  expect(shop[name].calls).toEqual([args])
})

test('a raw signal is the voter temporal, whatever name it gives', async () => {
  const named = await atGate('refund', { amount: 1 }, { approvers: ['two'] })
  await signal(named.id, { approvalId: named.approval.id, decision: 'approve', by: 'two' })
  await eventually(async () => (await belay.events(named.id, 'signal.ignored')).length > 0)
  expect(shop.calls).toEqual([])

  const { id, approval } = await atGate('refund', { amount: 1 }, { approvers: ['two', 'temporal'] })
  await signal(id, { approvalId: approval.id, decision: 'approve', by: 'two' })
  await belay.ended(id)
  expect((await belay.approvals(id))[0].decisions).toMatchObject([{ by: 'temporal', remark: 'two' }])
  expect(await belay.events(id, 'tool.called')).toMatchObject([{ data: { allowedBy: 'temporal' } }])
})

test('a router’s escalation has the person pick a branch', async () => {
  const route = { type: 'router', routes: [{ if: 'false', to: 'pay' }], default: 'escalate' }
  const id = await belay.start({ nodes: { route, pay: tool('ship') } })
  const [question] = await belay.pending(id)
  expect(question.accepts).toEqual(['respond', 'reject'])
  expect((await decide(ONE, question, { decision: 'approve', comment: 'Yes, pay it.' })).status).toBe(422)
  await belay.decide(question, 'respond', { value: 'pay' })
  await belay.ended(id)
  expect(shop.calls).toEqual(['ship'])
})

test('the comment on an escalation is a tool node’s feedback', async () => {
  shop.set.behave = ({ to }) => (to === 'old' ? refusing('Taken')() : to)
  const id = await belay.start({
    nodes: { set: tool('set', { to: "${{ coalesce(feedback, 'old') }}" }, { onError: 'escalate' }) },
  })
  await belay.decideNext(id, 'approve', { comment: 'new' })
  expect((await belay.settled(id)).output).toEqual({ set: 'new' })
})

test('an approval says what a rejection would lead to', async () => {
  const draft = { type: 'value', value: '${{ visit }}' }
  const id = await belay.start({
    nodes: { draft, review: { type: 'approval', show: '${{ nodes.draft }}', onReject: { back: 'draft', max: 1 } } },
  })
  const [first, second] = [await belay.decideNext(id, 'reject'), await belay.decideNext(id, 'reject')]
  expect([first.ifRejected, second.ifRejected, (await belay.ended(id)).status]).toEqual([
    'sends_back',
    'fails',
    'failed',
  ])
})
