// Forms that are made from a schema, filled in without any JSON. The model is scripted.

import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { reset, resetPoints } from '../support/histories.js'
import { askToRefund, belay, bill, KEYS, refund, reserve } from '../support/order-belay.js'
import { skipBrowser, useConsole } from './browser.js'
import { button, endsAs, runIdOf, runIs } from './page-parts.js'
import { loseReply, replyWasLost } from './presses.js'

const FILE = { type: 'object', required: ['id', 'name', 'type', 'size'] }
const field = (scope, name) => scope.getByLabel(name, { exact: true })
const press = (scope, name) => button(scope, name).press('Enter')
const textFile = (name, text) => ({ name, mimeType: 'text/plain', buffer: Buffer.from(text) })

async function type(field, text) {
  await field.clear()
  await field.pressSequentially(text)
}

/** Each step is a key to press, or else text to type. */
async function byKeyboard(page, ...steps) {
  for (const step of steps)
    await (/^(Tab|Enter|ArrowDown)$/.test(step) ? page.keyboard.press(step) : page.keyboard.type(step))
}

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)
  const show = ({ id }) => open(`#/approvals/${id}`, { key: KEYS.ann })

  async function startForm(graph) {
    const name = await belay.upload(graph)
    const page = await open(`#/graphs/${name}`, { key: KEYS.ann })
    await press(page, 'Start a run')
    return { name, page, form: page.getByRole('dialog') }
  }

  test("the README's graph is started by keyboard, and once, though the first reply is lost", async () => {
    const [, source] = /```yaml\n(.*?)```/s.exec(readFileSync('README.md', 'utf8'))
    const { name, page, form } = await startForm(source.replace('tool: send_email', 'tool: notify'))
    await loseReply(page, '/v1/runs')
    await field(form, 'Event').waitFor()
    await byKeyboard(page, 'the launch')
    await press(form, 'Start')
    await form.getByRole('alert').getByText('Fill this in.').waitFor()
    await byKeyboard(page, 'team@example.com')
    await press(form, 'Start')
    await replyWasLost(page)
    await page.keyboard.press('Enter')
    await page.waitForURL(/#\/runs\//)
    expect(await belay.sql('select input from runs where graph = $1', [name])).toEqual([
      { input: { event: 'the launch', to: 'team@example.com' } },
    ])
  })

  test('lists, maps, unions, references and dates are filled in, and a refusal stands beside its field', async () => {
    const line = { type: 'object', required: ['sku'], properties: { sku: { type: 'string', pattern: '^[A-Z]-\\d+$' } } }
    const by = (method, name) => ({
      type: 'object',
      required: ['method', name],
      properties: { method: { const: method }, [name]: { type: 'string' } },
    })
    const properties = {
      lines: { type: 'array', items: { $ref: '#/$defs/line' } },
      rates: { type: 'object', additionalProperties: { type: 'number' } },
      payment: { oneOf: [by('card', 'cardHolder'), by('bank_transfer', 'iban')] },
      due_date: { type: ['string', 'null'], format: 'date' },
      callAt: { type: 'string', format: 'date-time' },
      currency: { type: 'string', default: 'EUR' },
      notify: { type: 'boolean' },
      tags: { type: 'array', items: { type: 'string' } },
      days: { type: 'array', items: { enum: ['Monday', 'Friday'] } },
      gift: { $ref: '#/$defs/line' },
    }
    const schema = { type: 'object', required: ['lines', 'payment', 'due_date'], properties, $defs: { line } }
    const { id } = await belay.run({ nodes: { ask: { type: 'approval', schema } } })
    const page = await show((await belay.approvals(id))[0])
    for (const sku of ['A-1', 'B-2', 'rope']) {
      await press(page, 'Add to Lines')
      await byKeyboard(page, sku)
    }
    await press(page, 'Remove Lines 1')
    await press(page, 'Add a field to Rates')
    await byKeyboard(page, 'day rate', 'Tab', '12.50')
    await field(page, 'Kind of Payment').selectOption('Card')
    await field(page, 'Card holder').fill('dropped')
    await field(page, 'Kind of Payment').selectOption('Bank transfer')
    await field(page, 'IBAN').fill('DE02')
    await field(page, 'Call at').fill('2031-04-09T17:03')
    await field(page, 'Currency').clear()
    await field(page, 'Notify').selectOption('No')
    await field(page, 'Tags').fill('new\nlarge')
    await field(page, 'Friday').check()
    await press(page, 'Add Gift')
    await byKeyboard(page, 'dropped')
    await press(page, 'Remove Gift')
    await press(page, 'Send answer')

    const second = page.getByRole('group', { name: 'Lines 2' })
    await second.getByRole('alert').getByText('Write 1 capital letter, then “-”, then 1 or more digits.').waitFor()
    expect(await page.locator('form').innerText()).not.toMatch(/pattern|[\^{]|value\./)
    await page.keyboard.press('ControlOrMeta+a')
    await byKeyboard(page, 'C-3')
    await press(page, 'Send answer')
    expect((await belay.ended(id)).nodes.ask.output.value).toEqual({
      lines: [{ sku: 'B-2' }, { sku: 'C-3' }],
      rates: { 'day rate': 12.5 },
      payment: { method: 'bank_transfer', iban: 'DE02' },
      due_date: null,
      callAt: await page.evaluate(() => new Date(2031, 3, 9, 17, 3).toISOString().replace('.000', '')),
      currency: '',
      notify: false,
      tags: ['new', 'large'],
      days: ['Friday'],
    })
  })

  test('Skip builds a result that has no schema, by keyboard alone', async () => {
    const approval = await askToRefund(10)
    const page = await show(approval)
    await press(page, 'Skip')
    await byKeyboard(page, 'Tab', 'Na', 'Tab', 'Enter', 'receipt', 'Tab', 'Tab', '007', 'Tab', 'Tab', 'Enter')
    await byKeyboard(page, 'amount', 'Tab', 'ArrowDown', 'Tab', '10', ...Array(5).fill('Tab'), 'Enter')
    await endsAs(page, 'Skipped')
    expect((await belay.ended(approval.runId)).nodes.pay.output).toEqual({ receipt: '007', amount: 10 })
  })

  test.each([
    ['Skip', 'Skip the call', () => {}],
    ['It happened', 'Record the result', () => Promise.reject(Object.assign(new Error('No answer'), { status: 504 }))],
    ['Give the result', 'Use this result', () => Promise.reject(Object.assign(new Error('No'), { status: 400 }))],
  ])('"%s" asks for the fields of the tool\'s result', async (choice, confirm, behave) => {
    bill.behave = behave
    const id = await belay.start({ nodes: { pay: { type: 'tool', tool: 'bill', onError: 'escalate' } } })
    if (choice !== 'Skip') await belay.decideNext(id)
    const page = await show((await belay.pending(id))[0])
    await press(page, choice)
    expect(await page.getByRole('article').innerText()).not.toMatch(/respond|idempotencyKey/i)
    await byKeyboard(page, 'Tab', '007', 'Tab', '12.50')
    await press(page, confirm)
    expect((await belay.ended(id)).nodes.pay.output).toEqual({ receipt: '007', total: 12.5 })
  })

  test('a run gets the files that its form shows, and what was typed during their upload', async () => {
    const properties = {
      contract: FILE,
      annex: FILE,
      scans: { type: 'array', items: FILE },
      pages: { type: 'integer' },
    }
    const { page, form } = await startForm({
      input: { type: 'object', properties },
      nodes: { a: { type: 'value', value: 1 } },
    })
    await field(form, 'Annex').setInputFiles(textFile('annex.txt', 'Withdrawn.'))
    await button(form, 'Download annex.txt').waitFor()
    await press(form, 'Remove the file')
    await press(form, 'Add to Scans')
    await field(form, 'Scans 1').setInputFiles(textFile('scan.txt', 'A scan.'))
    await button(form, 'Download scan.txt').waitFor()

    let release
    const held = new Promise((resolve) => {
      release = resolve
    })
    await page.route(/\/v1\/files\?/, (route) => held.then(() => route.continue()))
    await field(form, 'Contract').setInputFiles(textFile('draft.txt', 'No rent is due.'))
    await field(form, 'Contract').setInputFiles(textFile('lease.txt', 'The rent is due.'))
    await field(form, 'Pages').fill('3')
    await press(form, 'Start')
    await form.getByText('Wait until the file has been uploaded.').waitFor()
    release()
    await button(form, 'Download lease.txt').waitFor()
    await press(form, 'Start')
    await runIs(page, 'Succeeded')
    const { input } = await belay.get(`/v1/runs/${runIdOf(page)}`)
    expect(input).toEqual({
      contract: expect.anything(),
      scans: [expect.objectContaining({ name: 'scan.txt' })],
      pages: 3,
    })
    expect(await belay.get(`/v1/files/${input.contract.id}`)).toBe('The rent is due.')
  })

  test("an eval's cases are typed into the graph's own form, and a lost reply does not pay for them twice", async () => {
    const input = {
      type: 'object',
      required: ['city'],
      properties: { city: { $ref: '#/$defs/name' } },
      $defs: { name: { type: 'string' } },
    }
    const graph = await belay.upload({
      input,
      nodes: { a: { type: 'value', value: '${{ input.city }}' } },
      output: '${{ nodes.a }}',
    })
    const page = await open(`#/evals?graph=${graph}`, { key: KEYS.ann })
    await loseReply(page, '/v1/evals')
    await press(page, 'New eval')
    await field(page, 'Trials of each case').fill('1')
    await field(page, 'City').fill('Rome')
    await field(page, 'Kind of Case 1').selectOption('Passes with exactly this output')
    await page.getByRole('textbox', { name: 'Expected output' }).fill('Rome')
    await press(page, 'Add to Cases')
    await field(page, 'Kind of Case 2').selectOption('Passes if the output is text that contains this')
    await field(page, 'City').nth(1).fill('Oslo')
    await field(page, 'Expected words').fill('Bergen')
    await press(page, 'Start the eval')
    await replyWasLost(page)
    await press(page, 'Start the eval')
    await page.waitForURL(/#\/evals\//)
    const evals = await belay.all(`/v1/evals?graph=${graph}`)
    expect(evals).toHaveLength(1)
    expect((await belay.get(`/v1/evals/${evals[0].id}?wait=60`)).cases.map(({ passed }) => passed)).toEqual([1, 0])
  })

  test('an event is sent with the fields that the graph reads, also after a reset, and its file goes to the run', async () => {
    const wait = (event) => ({ type: 'wait', event })
    const reads = '${{ [nodes.reply.text, nodes.reply.order.count, has(nodes.reply.error)] }}'
    const { id } = await belay.run({
      nodes: { reply: wait('reply/7'), again: { ...wait('reply/7'), needs: ['reply'] } },
      output: reads,
    })
    await reset(belay.temporal, id, (await resetPoints(belay.temporal, id))[0])
    const page = await open(`#/runs/${id}`, { key: KEYS.bob })
    await press(page, 'Send it')
    await press(page, 'Send')
    await page.getByRole('alert').getByText('Fill this in.').first().waitFor()
    await byKeyboard(page, '007')
    await field(page, 'Kind of Value of count').selectOption('A number')
    await page.getByRole('textbox', { name: 'Value of count' }).fill('2')
    await press(page, 'Remove Value of error')
    await press(page, 'Send')

    await page.getByText('again is waiting for the event “reply/7”').waitFor()
    await page.getByRole('dialog').waitFor({ state: 'detached' })
    await page.waitForFunction(() => document.activeElement.textContent === 'Send it')
    await page.keyboard.press('Enter')
    await field(page, 'Kind of Data').selectOption('A file')
    await page.locator('input[type=file]').setInputFiles(textFile('note.txt', 'Signed.'))
    await button(page, 'Download note.txt').waitFor()
    await press(page, 'Send')
    const { output, nodes } = await belay.ended(id)
    expect(output).toEqual(['007', 2, false])
    expect(
      await belay.sql('select owner from file_owners where file_id = $1 order by 1', [nodes.again.output.id]),
    ).toEqual([{ owner: 'key:ann' }, { owner: 'key:bob' }])
    const signals = (await belay.events(id)).filter(({ type }) => type.startsWith('signal.'))
    expect(signals.map(({ node, data }) => node ?? data.by)).toEqual(['reply', 'bob', 'again', 'bob'])
  })

  test('a rule that compares a call with an earlier result is made of menus, or written as a formula', async () => {
    reserve.behave = () => ({ total: 42.5 })
    const pay = { type: 'tool', tool: 'refund', args: { amount: '${{ input.amount }}' }, needs: ['hold'] }
    const graph = await belay.upload({ nodes: { hold: { type: 'tool', tool: 'reserve' }, pay } })
    const run = async (amount) => belay.pending((await belay.post('/v1/runs', { graph, input: { amount } })).id)
    await Promise.all([40, 100].map(run))
    const page = await open('#/rules', { key: KEYS.ann })
    await field(page, 'Graph').selectOption(graph)
    await field(page, 'Tool').fill('refund')
    await field(page, 'Only after a call of').selectOption('reserve')
    await press(page, 'Add a comparison')
    await press(page, 'Try it on past runs')
    await page.getByRole('alert').getByText('Say what has to hold.').waitFor()
    await field(page, 'Value to test').selectOption('This call › amount')
    await field(page, 'Test').selectOption('is at most')
    await field(page, 'Kind of comparison').selectOption('the value')
    await field(page, 'Compared with').selectOption('The earlier result › total')
    await press(page, 'Try it on past runs')
    await page.getByText('It would have stopped 1 of 2').waitFor()
    expect(await page.getByRole('table').innerText()).toContain('refund amount: 100')

    await press(page, 'Write a formula')
    await field(page, 'May be called only if').fill('input.amount')
    await press(page, 'Try it on past runs')
    await page.getByText('a rule sees only').waitFor()
  })

  test('JSON is a choice, and what is not JSON or not named fields is not approved', async () => {
    const { id } = await belay.run({
      nodes: { tell: { type: 'tool', tool: 'notify', args: { topic: 'ropes' }, gate: { approvals: 1 } } },
    })
    const page = await show((await belay.approvals(id))[0])
    await press(page, 'Edit')
    await press(page, 'Edit as JSON')
    for (const [text, refusal] of [
      ['{ "topic":', 'This is not JSON yet'],
      ['[{ "topic": "knots" }]', 'have to be named fields'],
    ]) {
      await page.getByLabel('Arguments').fill(text)
      await press(page, 'Approve with edits')
      await page.getByText(refusal).waitFor()
    }
    expect(await belay.approvals(id)).toMatchObject([{ status: 'pending' }])
  })

  test('what is not plainly one number is held back, and neither the wheel nor an arrow key changes one', async () => {
    const approval = await askToRefund(10)
    const { runId } = approval
    const page = await show(approval)
    const amount = page.getByLabel('Amount')
    await press(page, 'Edit')
    for (const [text, remedy] of [
      ['12,50', 'Write decimals with a point'],
      ['12 50', 'Write a number'],
      ['7312640981234567891', 'too many digits'],
    ]) {
      await type(amount, text)
      await press(page, 'Approve with edits')
      await page.getByText(remedy).waitFor()
    }
    await type(amount, '12.50')
    await amount.hover()
    await page.mouse.wheel(0, 100)
    await amount.press('ArrowDown')
    await press(page, 'Approve with edits')
    await belay.ended(runId)
    expect(refund.calls).toEqual([{ amount: 12.5 }])
  })
})
