import { expect, test } from 'vitest'
import { messageOfCard, note } from '../../api/channels/slack/blocks.js'
import { cardOf } from '../../core/channels/card.js'
import { decisionOf } from '../../core/channels/choices.js'
import { castVote, DECISIONS_OF } from '../../core/gate/vote.js'
import { buttonsOf, labelsOf, partsOf, textOf } from '../support/slack.js'

const AT = '2031-04-09T17:03:00.000Z'
const CALL = { tool: 'refund', risk: 'irreversible', args: { amount: 40 } }
const EARLIER = { runId: 'run-0', node: 'pay', at: AT, result: { receipt: 'R-1' } }

function approvalOf(kind, more) {
  const absent = [
    'tool',
    'risk',
    'args',
    'show',
    'schema',
    'argsSchema',
    'ifRejected',
    'earlier',
    'lastError',
    'expiresAt',
  ]
  return {
    ...Object.fromEntries(absent.map((field) => [field, null])),
    ...{ id: 'a1', runId: 'run-1', node: 'pay', kind, status: 'pending', title: 'Pay', reason: 'It is asked.' },
    ...{ accepts: DECISIONS_OF[kind], approvals: 1, approvers: [], decisions: [], rules: [] },
    ...more,
  }
}
const setting = { baseUrl: 'https://belay.example.com', hideSecrets: (text) => text.replaceAll('hunter2', '[SECRET]') }
const card = (approval) => cardOf({ approval, run: { graph: 'refunds', tenant: null, submitter: 'key:shop' } }, setting)
const message = (approval) => messageOfCard(card(approval), 'notice')

test.each([
  ['tool', CALL, ['Approve', 'Reject'], 'exactly this'],
  ['tool', { ...CALL, earlier: EARLIER }, ['Use the earlier result', 'Call it again', 'Reject'], 'R-1'],
  ['tool', { ...CALL, lastError: 'It hung up' }, ['Call it again', 'Reject'], 'It hung up'],
  ['repeat', { ...CALL, earlier: EARLIER }, ['Call it again', 'Use the earlier result', 'Reject'], '2031-04-09 17:03'],
  ['tool', { ...CALL, rules: [{ name: 'cap', expected: 'at most 50' }] }, ['Approve', 'Reject'], 'at most 50'],
  ['review', { show: 'The draft' }, ['Approve', 'Reject'], 'The draft'],
  ['review', { schema: { type: 'object' } }, ['Reject'], 'Fill in the form in the console'],
  ['question', {}, ['Answer', 'Decline'], 'Question: refunds'],
  ['escalation', { show: { question: 'Go on?', state: 'x'.repeat(9000) } }, ['Let it go on', 'Let it fail'], 'Go on?'],
  ['escalation', { accepts: ['respond', 'reject'] }, ['Let it fail'], 'Choose a branch in the console'],
  ['escalation', CALL, ['Try again', 'It was undone by hand', 'Leave it'], 'It was tried with'],
  ['outcome', CALL, ['It did not happen', 'Cannot say'], 'If it happened'],
])('the card of a %s (%#) offers only what the approval takes', (kind, more, labels, text) => {
  const approval = approvalOf(kind, more)
  expect(labelsOf(message(approval))).toEqual(labels)
  expect(textOf(message(approval))).toContain(text)
  for (const { id, label } of card(approval).choices) {
    const vote = { ...decisionOf(approval, id, 'Text'), by: 'auditor', key: 'slack', via: 'slack', at: AT }
    const ballot = castVote(approval, vote, { names: [] }, { reading: {} })
    expect(card(ballot.approval)).toMatchObject({ state: `Decided: ${label}.`, choices: [] })
  }
})

test('a call that may happen twice is confirmed first', () => {
  const [again] = buttonsOf(message(approvalOf('tool', { ...CALL, lastError: 'It hung up' })))
  expect(again.confirm.text.text).toMatch(/happens twice/)
})

test('outside text goes only where Slack reads no markup, with hidden characters marked and secrets hidden', () => {
  const hostile = '<!channel> <https://example.com|here> *bold* ``` \u202e\u{e0041} hunter2\nWhy: forged'
  const decisions = [{ decision: 'edit', by: hostile, comment: hostile, cleared: true }]
  const everywhere = { title: hostile, reason: hostile, node: hostile, show: hostile, lastError: hostile, decisions }
  const sent = message(approvalOf('tool', { ...CALL, ...everywhere, args: { [hostile]: hostile } }))
  const holders = partsOf(sent).filter((part) => Object.values(part).some((value) => /<!channel>/.test(value)))
  expect(new Set(holders.map(({ type }) => type))).toEqual(new Set(['text']))
  expect(JSON.stringify(sent)).not.toMatch(/\u202e|\u{e0041}|hunter2/u)
  expect(textOf(sent)).toContain('[U+202E][U+E0041] [SECRET] Why: forged')
  expect(note('<!here> & more').text).toBe('&lt;!here&gt; &amp; more')
})

test.each([
  ['arguments', { args: { note: 'x'.repeat(3000) } }],
  ['arguments that grow when they are revealed', { args: { note: '\u200b'.repeat(400) } }],
  ['a title', { title: 'x'.repeat(5000) }],
  [
    'parts that are long together',
    { args: { a: 'x'.repeat(2700) }, lastError: 'x'.repeat(2700), show: 'x'.repeat(900) },
  ],
])('with %s that Slack cannot show whole, the card only rejects, and links to the console', (_, more) => {
  const sent = message(approvalOf('tool', { ...CALL, ...more }))
  expect(labelsOf(sent)).toEqual(['Reject'])
  expect(partsOf(sent).find(({ type }) => type === 'link').url).toBe('https://belay.example.com/#/approvals/a1')
  expect(textOf(sent)).toMatch(/more characters.*Not all of it can be shown/s)
  for (const block of sent.blocks) expect(textOf({ blocks: block }).length).toBeLessThan(3000)
})

test('a value from nowhere is the first fact of a card, which names no path of a result and no piece of a secret', () => {
  const values = [
    { path: 'amount', value: 100, from: 'nowhere' },
    { path: 'order', value: 'A-7', from: 'tool', tool: 'get_order', at: 'private.id' },
  ]
  const approval = approvalOf('tool', { ...CALL, origins: { values, omitted: 0 } })
  expect(card(approval).facts[0]).toEqual({ label: '⚠ From nowhere', text: expect.stringMatching(/^100 \(amount\)/) })
  expect(textOf(message(approval))).toMatch(/From nowhere.*A-7 \(order\): from the result of get_order\./s)
  expect(textOf(message(approval))).not.toContain('private')
  expect(textOf(message({ ...approval, args: { order: 'hunter2/A-7' } })).match(/A-7/g)).toHaveLength(1)
})

test('a card names a file, and sends whoever would agree to the console to see it', () => {
  const scan = { id: 'c'.repeat(64), name: 'scan.png', type: 'image/png', size: 48_200 }
  const { details, choices, link } = card(approvalOf('tool', { ...CALL, args: { attach: [scan] }, show: scan }))
  const said = 'The file scan.png (image/png, 48 kB)'
  expect(details.map(({ text }) => text)).toEqual([JSON.stringify({ attach: [said] }, null, 2), said])
  expect(choices.map(({ id }) => id)).toEqual(['reject'])
  expect(link.label).toContain('Read and decide it in the console')
})
