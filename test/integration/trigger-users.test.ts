// A trigger that starts runs for a person.

import { randomUUID } from 'node:crypto'
import { Webhook } from 'standardwebhooks'
import { beforeAll, expect, test } from 'vitest'
import { resolveConfig } from '../../config/load.js'
import { spyTool, useBelay } from '../support/belay.js'
import { ALL_ROLES, clientOf, key, outcome } from '../support/keys.js'

const SECRET = `whsec_${btoa('a'.repeat(32))}`
const claims = {
  graph: 'claim',
  secret: SECRET,
  tenant: 'acme',
  user: '${{ body.submitter }}',
  thread: 'claims',
  files: [{ name: 'receipt.txt', base64: btoa('Lunch') }],
  input: { receipt: '${{ files[0] }}' },
}
const pay = spyTool('pay', 'irreversible')
const belay = useBelay({
  triggers: { claims },
  tools: [pay.definition],
  selfApproval: false,
  keys: [key('ops', ALL_ROLES), key('app', ['submit', 'approve', 'delegate'])],
})
beforeAll(() => belay.upload({ nodes: { pay: { type: 'tool', tool: 'pay' } }, output: '${{ nodes.pay }}' }, 'claim'))

const person = (user, roles) => clientOf(belay, 'app', { user, tenant: 'acme', roles })

function send(submitter) {
  const [id, at, body] = [randomUUID(), new Date(), { submitter }]
  return belay.as().request('POST', '/v1/triggers/claims', body, {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(at / 1000)),
    'webhook-signature': new Webhook(SECRET).sign(id, at, JSON.stringify(body)),
  })
}

test('the run, its thread and its files are the person’s, and they cannot approve it', async () => {
  pay.behave = (_, { caller }) => caller
  const { runId } = (await send('sam')).body
  const [gate] = await belay.pending(runId)
  const vote = (user) =>
    person(user, ['approve']).request('POST', `/v1/approvals/${gate.id}/decision`, { decision: 'approve' })
  expect(outcome(await vote('sam'))).toEqual([403, 'own_run'])
  await vote('ann')

  const { input, ...run } = await belay.ended(runId)
  expect(run).toMatchObject({
    owner: 'tenant:acme/user:sam',
    submittedBy: 'sam',
    output: { name: 'trigger:claims', user: 'sam', tenant: 'acme' },
  })
  expect(await person('sam').all('/v1/threads')).toMatchObject([{ id: 'claims' }])
  expect(await person('sam').get(`/v1/files/${input.receipt.id}`)).toBe('Lunch')
  expect((await person('bob').request('GET', `/v1/files/${input.receipt.id}`)).status).toBe(404)
})

test('a whole number names a person, and a delivery that names none is refused', async () => {
  expect((await belay.settled((await send(17)).body.runId)).owner).toBe('tenant:acme/user:17')
  for (const submitter of [undefined, null, '', ' ', 'sam ', 1.5, true, ['sam'], { id: 'sam' }])
    expect(outcome(await send(submitter))).toEqual([422, 'expression_failed'])
})

test('the person cannot come from a header', () => {
  const triggers = { claims: { ...claims, user: '${{ headers.from }}' } }
  expect(() => resolveConfig({ triggers }, belay.settings)).toThrow('triggers.claims.user: cannot come from headers')
})
