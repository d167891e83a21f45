import { afterAll, beforeEach, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { captureLog, PEOPLE, useChannels } from '../support/channel-belay.js'
import { SMTP_PASSWORD, startSmtp } from '../support/smtp.js'

const smtp = await startSmtp()
afterAll(() => smtp.close())
beforeEach(() => void smtp.reset())

const mail = { type: 'email', url: smtp.url, from: 'Belay <belay@example.com>' }
const { belay, refund, ask, submit, propose, delivered, retried, votesOn, emit, otherApi } = useChannels({ mail })

const linkOf = (user) => smtp.mails.findLast(({ to }) => to === `${user}@example.com`).link
const readers = () => smtp.mails.map(({ to }) => to.split('@')[0]).sort()

/** Opens a link, and gives its page with a way to send the page's form. */
async function open(link) {
  const response = await fetch(link)
  const html = await response.text()
  const revision = /name="revision" value="(\w+)"/.exec(html)?.[1]
  const choose = (choice, more, to = link) =>
    fetch(to, { method: 'POST', body: new URLSearchParams({ revision, choice, ...more }) })
  return { status: response.status, headers: Object.fromEntries(response.headers), html, choose }
}

test('each approver gets a link of their own, which shows the call and decides only when its form is sent', async () => {
  const args = { amount: 40, account: 'DE-1234' }
  const approval = await ask(args, { gate: { approvals: 2 } })
  expect(readers()).toEqual(['auditor', 'treasurer'])
  expect(smtp.mails[0].subject).toBe(`Approval: refund in ${approval.graph} (${approval.id.slice(0, 8)})`)

  const page = await open(linkOf('treasurer'))
  expect(page.html).toContain('DE-1234')
  expect(page.headers).toMatchObject({ 'cache-control': 'no-store', 'referrer-policy': 'no-referrer' })
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'.*frame-ancestors 'none'$/)
  await fetch(`${linkOf('treasurer')}?choice=approve&revision=${/value="(\w+)"/.exec(page.html)[1]}`)
  expect(await votesOn(approval)).toEqual([])

  expect(await (await page.choose('approve')).text()).toMatch(/Your vote is in.*1 of 2 votes/s)
  expect((await page.choose('approve')).status).toBe(409)
  await (await open(linkOf('auditor'))).choose('approve')
  expect((await belay.ended(approval.runId)).status).toBe('succeeded')
  expect(refund.calls).toEqual([args])
  expect(await votesOn(approval)).toMatchObject([
    { by: 'treasurer', via: 'email', args },
    { by: 'auditor', via: 'email', args },
  ])
  expect((await page.choose('reject')).status).toBe(409)
  await delivered()
  expect(smtp.mails).toHaveLength(2)
})

test('outside text stays out of the mail, and stays text on the page', async () => {
  const hostile = 'x\r\nBcc: other@example.com\r\n</pre><script>alert(1)</script>\u202e\u0000'
  const approval = await ask({ note: hostile }, { gate: { title: '${{ args.note }}' } })
  expect(readers()).toEqual(['auditor', 'treasurer'])
  expect(smtp.mails[0].raw).not.toMatch(/other@|script/)
  const page = await open(linkOf('auditor'))
  expect(page.html).not.toMatch(/<script|\u202e/)
  expect(page.html).toMatch(/<h1>.*&#60;script&#62;.*\[U\+202E\]/)
  expect(await (await page.choose('reject', { text: '<b>No</b>\r\nway' })).text()).not.toContain('<b>')
  expect(await votesOn(approval)).toMatchObject([{ decision: 'reject', comment: '<b>No</b>\nway' }])
})

test('a secret among the arguments is hidden, and then the page cannot approve', async () => {
  const approval = await ask({ password: SMTP_PASSWORD })
  const page = await open(linkOf('auditor'))
  expect(page.html).toContain('[SECRET]')
  expect(page.html).not.toContain(SMTP_PASSWORD)
  expect((await page.choose('approve')).status).toBe(422)
  expect(await votesOn(approval)).toEqual([])
})

test("a form from before an edit, or from another approval's page, decides nothing", async () => {
  await ask({ amount: 40 })
  const other = await open(linkOf('auditor'))
  const approval = await ask({ amount: 40 }, { gate: { approvals: 2 } })
  expect((await other.choose('approve', {}, linkOf('auditor'))).status).toBe(409)

  const page = await open(linkOf('auditor'))
  await belay.decide(approval, 'edit', { args: { amount: 4000 } })
  const refused = await page.choose('approve')
  expect([refused.status, await refused.text()]).toEqual([409, expect.stringMatching(/have been edited.*: 4000/s)])
  await belay.decide(approval, 'edit', { args: { amount: 40 } })
  expect((await page.choose('approve')).status).toBe(409)
  expect((await votesOn(approval)).map(({ by }) => by)).toEqual(['ops', 'ops'])
})

test('a link is dead if it is forged or has expired, or its person has gone, moved or lost the role', async () => {
  const approval = await ask()
  await emit(approval, 'approval.reminded')
  await delivered()
  const link = linkOf('treasurer')
  const page = await open(link)
  const tried = async (url) => [(await open(url)).status, (await page.choose('approve', {}, url)).status]
  expect(await tried(link.slice(0, -1))).toEqual([404, 404])

  const [treasurer, ...others] = PEOPLE
  const changes = [{ user: 'successor' }, { roles: ['finance'] }, { email: 'new@example.com' }, { tenant: 'acme' }]
  for (const change of changes) {
    const api = await otherApi({ people: [{ ...treasurer, ...change }, ...others] }, { url: belay.url })
    expect(await tried(link.replace(belay.url, api.url))).toEqual([404, 404])
    await api.stop()
  }
  expect((await open(link)).status).toBe(200)
  await belay.sql(`update notice_links set expires_at = expires_at - interval '3 days 1 minute'`)
  expect(await tried(link)).toEqual([404, 404])
  expect(await votesOn(approval)).toEqual([])
})

test('a reminder goes to those who are awaited, and an escalation to those who are new', async () => {
  const gate = { approvals: 2, approvers: ['finance'], escalate: { after: '500ms', approvers: ['audit'] } }
  const approval = await propose({ amount: 40 }, { gate })
  await eventually(async () => (await belay.events(approval.runId, 'approval.escalated')).length === 1)
  await delivered()
  expect(readers()).toEqual(['auditor', 'treasurer'])

  await (await open(linkOf('treasurer'))).choose('approve')
  smtp.reset()
  await emit(approval, 'approval.reminded')
  await delivered()
  expect(smtp.mails).toMatchObject([{ to: 'auditor@example.com', subject: expect.stringMatching(/^Still waiting/) }])
})

test('greylisting is outlasted, a bad address is logged, and nobody gets a mail twice', async () => {
  const log = captureLog()
  const codes = { 'treasurer@example.com': [451, 451], 'auditor@example.com': [550] }
  smtp.refuse = (address) => codes[address]?.shift()
  await propose({ amount: 40 }, { as: { 'belay-tenant': 'acme' } })
  await retried()
  expect(readers()).toEqual(['buyer', 'treasurer'])
  expect(log.filter((line) => line.includes('refused'))).toEqual([
    expect.stringMatching(/auditor@example.com.*550 Not for this mailbox/),
  ])
})

test('someone who was left out of the config before their mail went is told once they are back', async () => {
  smtp.refuse = (address) => (address === 'treasurer@example.com' ? 451 : undefined)
  const approval = await propose({ amount: 40 }, { gate: { approvals: 2 } })
  await eventually(() => readers().includes('auditor'))
  await belay.restartApi({ change: { people: PEOPLE.slice(1) } })
  await retried()
  smtp.reset()
  await belay.restartApi()
  await belay.decide(approval)
  await delivered()
  expect(readers()).toEqual(['treasurer'])
})

test('with startTls, mail waits rather than go in the clear', async () => {
  const approval = await ask()
  smtp.reset()
  await belay.restartApi({
    async meanwhile() {
      const strict = await otherApi({ channels: { mail: { ...mail, startTls: true } } }, { url: belay.url })
      await emit(approval, 'approval.reminded')
      const failed = 'select from graphile_worker.jobs where last_error is not null'
      await eventually(async () => (await belay.sql(failed)).length === 2)
      await strict.stop()
      expect(readers()).toEqual([])
    },
  })
  await retried()
  expect(readers()).toEqual(['auditor', 'treasurer'])
})

test('an API whose links could not work does not start', async () => {
  await expect(otherApi({}, { host: '0.0.0.0' })).rejects.toThrow(/channels.mail sends links.*Set BELAY_URL/)
})

test("a model's invented value is announced in the mail, and named only on the page", async () => {
  belay.script = ({ messages }) =>
    messages.length > 1 ? 'Done.' : { calls: [{ name: 'refund', args: { amount: 98_765 } }] }
  await submit({ type: 'agent', prompt: 'Go.', tools: ['refund'] })
  await delivered()
  expect(smtp.mails[0].text).toContain('from nowhere')
  expect(smtp.mails[0].text).not.toContain('98765')
  expect((await open(linkOf('auditor'))).html).toMatch(/From nowhere<\/dt><dd>98765 \(amount\)/)
})
