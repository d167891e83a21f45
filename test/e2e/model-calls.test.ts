// The transcript and the requests behind it, in Chromium. The model is scripted.

import { readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { agentGraph, calls, inTurn } from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'
import { makePdf, scanPage } from '../support/documents.js'
import { makeImage } from '../support/images.js'
import { skipBrowser, useConsole } from './browser.js'

const look = spyTool('look', 'read')
const pay = spyTool('pay', 'irreversible')
const belay = useBelay((baseUrl) => ({
  tools: [look.definition, pay.definition],
  models: { careful: { baseUrl, model: 'careful', redactPersonalData: true, accepts: ['image'] } },
}))

describe.skipIf(skipBrowser)('what the model saw', () => {
  const open = useConsole(belay)

  test('the transcript has it all, and leads by keyboard to the request as it was sent', async () => {
    const made = [await makeImage({ name: 'shot.png' }), makePdf(['Invoice 7', scanPage()], { name: 'bill.pdf' })]
    look.behave = (_, { files }) => Promise.all(made.map((file) => files.put(file)))
    const fields = { model: 'careful', instructions: 'You pay <b>bills</b>.', tools: ['look', 'pay'], memory: 'thread' }
    const graph = await belay.upload(agentGraph({ ...fields, prompt: '${{ input.say }}' }))
    const say = (text) => belay.post('/v1/runs', { graph, thread: 'bills', input: { say: text } })
    belay.script = inTurn('Hello.', calls(['look'], ['pay', { amount: 900 }]), 'Paid.')
    await belay.ended((await say('Good morning')).id)
    const { id } = await say('Pay ann@example.com')
    await belay.decideNext(id, 'edit', { args: { amount: 90 } })
    await belay.ended(id)

    const page = await open(`#/runs/${id}?node=work`)
    const transcript = page.locator('section', { has: page.getByRole('heading', { name: 'Transcript' }) })
    const message = (text) => transcript.locator('.message', { hasText: text })
    await message('You pay <b>bills</b>.').waitFor()
    await transcript.getByText('Earlier in the thread').press('Enter')
    await message('Good morning').waitFor()
    expect(await message("after a person's edit").innerText()).toMatch(/amount\s+90$/)
    const text = await transcript.innerText()
    expect(text).toMatch(/2 tools on offer.*Pay \[EMAIL_.*Result of look.*Result of pay.*Paid\./s)
    expect(text).not.toMatch(/ann@example.com|amount\s+900/)

    // The second is the scanned page, which Belay has drawn.
    for (const name of ['shot.png', 'bill.pdf, page 2.jpeg']) {
      const picture = transcript.getByRole('img', { name })
      await picture.scrollIntoViewIfNeeded()
      expect(await picture.evaluate((image) => image.decode().then(() => image.naturalWidth))).toBeGreaterThan(0)
    }

    await transcript.getByRole('link', { name: '2. Turn' }).press('Enter')
    const view = page.getByRole('region', { name: 'Model call' })
    await view.getByText('arguments edited by a person: pay').waitFor()
    await view.getByRole('button', { name: 'As sent' }).press('Enter')
    await view.getByText('"tool_call_id"').waitFor()
    const download = page.waitForEvent('download')
    await view.getByRole('link', { name: 'Download the body' }).press('Enter')
    expect(readFileSync(await (await download).path(), 'utf8')).toBe(JSON.stringify(belay.model.requests[2]))
  })
})
