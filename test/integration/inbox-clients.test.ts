// The SDK and the CLI on people, tenants and the inbox.

import { expect, test } from 'vitest'
import { progressLine } from '../../cli/view/event.js'
import { describeEvent } from '../../console/runs/event-wording.js'
import { BelayClient } from '../../sdk/index.js'
import { runCommand } from '../cli/command-line.js'
import { temporaryFolder } from '../support/folders.js'
import { keyOf, paying, TWO_NAMED, useInbox } from '../support/inbox-belay.js'

const { belay, as, ask } = useInbox()
const client = (name) => new BelayClient({ url: belay.url, key: keyOf(name) })
const cli = (name, ...args) =>
  runCommand(args, { cwd: temporaryFolder(), env: { BELAY_URL: belay.url, BELAY_KEY: keyOf(name), NO_COLOR: '1' } })
const idsOf = ({ data }) => data.map(({ id }) => id)

test('a client acts for a person in every call, streams and files too', async () => {
  const portal = client('portal')
  const [one, other] = ['u1', 'u2'].map((user) => portal.actingFor({ user, tenant: 'acme' }))
  const graph = await belay.upload(paying())
  const { id, owner } = await one.submit({ graph })
  const file = await one.uploadFile('a lease')
  expect(await (await one.downloadFile(file.id)).text()).toBe('a lease')
  await expect(other.downloadFile(file.id)).rejects.toMatchObject({ status: 404 })
  await expect(other.events(id).next()).rejects.toMatchObject({ status: 403 })
  expect((await one.wait(id)).status).toBe('waiting')

  const approver = portal.actingFor({ user: 'u3', tenant: 'acme', roles: ['approve', 'read'] })
  expect([await one.countApprovals({ mine: true }), await approver.countApprovals({ mine: true, graph })]).toEqual([
    0, 1,
  ])
  const [approval] = (await approver.listApprovals({ mine: true, graph })).data
  await approver.decide(approval.id, { decision: 'approve' })
  await one.wait(id, { until: 'ended' })
  expect((await cli('ops', 'watch', id)).stderr).toContain('approved by u3 of acme (via portal)')
  expect((await cli('ops', 'approvals', approval.id)).stdout).toMatch(/u3 of acme \(via portal\) +run it/)

  await ask(graph)
  expect(idsOf(await portal.listRuns({ graph, owner }))).toEqual([id])
  expect(idsOf((await cli('ops', 'runs', '--graph', graph, '--tenant', 'acme', '--json')).json)).toEqual([id])
  expect((await cli('ops', 'runs', '--owner', 'tenant:acme/user:u2')).stdout).toBe('No runs.\n')
  expect(await approver.getTenant('acme')).toMatchObject({ name: 'acme', runsUnderWay: 0 })
  expect((await portal.whoAmI()).user).toBeUndefined()
})

test.each([
  [{}, 'whom to act for'],
  [{ user: undefined, tenant: 'acme' }, 'user to act for is undefined'],
  [{ user: 'u1', tenant: undefined }, 'tenant to act for is undefined'],
  [{ user: '' }, '1 to 200'],
  [{ user: 'u1 ' }, 'no space at either end'],
  [{ user: 'ü1' }, 'percent-encode'],
  [{ user: 'u1', roles: [] }, 'one or more'],
  [{ user: 'u1', roles: ['read,admin'] }, 'without spaces or commas'],
])('acting for %j is refused', (delegation, message) => {
  expect(() => client('portal').actingFor(delegation)).toThrow(message)
})

test("a person's client cannot become another's", () => {
  expect(() => client('portal').actingFor({ user: 'u1' }).actingFor({ user: 'u2' })).toThrow('already acts')
})

test('the CLI filters the inbox, and says how far a vote is', async () => {
  const graph = await belay.upload(paying('${{ input }}', TWO_NAMED))
  const [rope, tent] = [await ask(graph, { input: { item: 'Rope' } }), await ask(graph, { input: { item: 'Tent' } })]
  const listed = async (...flags) =>
    idsOf((await cli('treasurer', 'approvals', '--graph', graph, '--json', ...flags)).json)
  expect(await listed('--order', 'newest')).toEqual([tent.id, rope.id])
  expect(await listed('--search', 'rope')).toEqual([rope.id])
  expect([await listed('--since', tent.createdAt), await listed('--until', '2001-01-01 17:00')]).toEqual([
    [tent.id],
    [],
  ])
  expect((await cli('treasurer', 'approvals', '--since', '2031-02-30')).code).toBe(2)

  expect((await cli('treasurer', 'approve', rope.id)).stdout).toContain('has 1 of 2 votes, waiting for auditor.')
  expect(await listed('--mine')).toEqual([tent.id])
  expect((await cli('treasurer', 'approvals', '--graph', graph)).stdout).toMatch(/1 of 2 +auditor +Run pay/)
  const { stdout } = await cli('treasurer', 'approvals', rope.id)
  expect(stdout).toMatch(/You +Your vote is in.*belay reject/s)
  expect(stdout).not.toMatch(/belay approve.* run it$/m)
  await as('auditor').decide(rope)
  expect(await listed('--decided')).toEqual([rope.id])
})

test('a fork continues its thread only with --continue-thread', async () => {
  const { id } = await belay.run({ nodes: { one: { type: 'value', value: 1 } } }, {}, { thread: 'chat' })
  const continues = async (...flags) => {
    const fork = await cli('ops', 'fork', id, '--from', 'one', '--json', ...flags)
    return (await belay.sql('select extends_thread from runs where id = $1', [fork.json.id]))[0].extends_thread
  }
  expect([await continues(), await continues('--continue-thread')]).toEqual([false, true])
})

test.each([
  ['approval.reminded', { approvers: [] }, 'for any approver'],
  [
    'approval.escalated',
    { approvers: [['treasurer', 'auditor'], ['finance']] },
    'by treasurer or auditor, and finance',
  ],
  ['run.paused', { by: 'u1', key: 'oidc', byName: 'The Treasurer' }, 'by The Treasurer (via oidc)'],
])('the CLI and the console put %s into words', (type, data, words) => {
  const event = { seq: 1, type, node: 'pay', at: '2031-04-09T17:00:00Z', data }
  expect([progressLine(event)[0], describeEvent(event)]).toEqual([
    expect.stringContaining(words),
    expect.stringContaining(words),
  ])
})

test('an approver who is kept to one graph reads the files that its approvals show, and no others', async () => {
  const upload = (name, text) => client(name).uploadFile(text, { name: `${text}.txt`, type: 'text/plain' })
  const [shown, unshown, foreign] = [
    await upload('shop', 'invoice'),
    await upload('shop', 'payroll'),
    await upload('ops', 'minutes'),
  ]
  await belay.upload(paying('${{ input }}', { approvals: 2 }), 'refunds')
  const approval = await ask('refunds', { by: 'shop', input: { shown, foreign } })
  const read = (name, file) => as(name).request('GET', `/v1/approvals/${approval.id}/files/${file.id}`)
  expect((await read('refunds-only', shown)).body).toBe('invoice')
  for (const [name, file] of [
    ['refunds-only', unshown],
    ['refunds-only', foreign],
    ['acme-admin', shown],
  ])
    expect((await read(name, file)).status, `${name} ${file.name}`).toBe(404)
  expect((await cli('refunds-only', 'approvals', approval.id)).stdout).toMatch(
    new RegExp(`invoice.txt \\(text/plain, 7 bytes\\) +GET /v1/approvals/${approval.id}/files/${shown.id}`),
  )

  const edit = (file) => client('refunds-only').decide(approval.id, { decision: 'edit', args: { file } })
  await expect(edit(unshown)).rejects.toMatchObject({ status: 422, message: expect.stringContaining('payroll.txt') })
  const corrected = await upload('refunds-only', 'corrected')
  await edit(corrected)
  expect(await as('shop').get(`/v1/files/${corrected.id}`)).toBe('corrected')
})
