// What agents are shown of files. The model is scripted, and speaks Chat Completions.

import { beforeEach, expect, test } from 'vitest'
import {
  agentGraph,
  call,
  inTurn,
  isSummarising,
  lastSaid,
  toolNames,
  toolResults,
  verdict,
} from '../support/agent-script.js'
import { spyTool, useBelay } from '../support/belay.js'
import { chatGraph, said } from '../support/chat-belay.js'
import { makePdf, makeWord, scanPage } from '../support/documents.js'
import { dataUrl, imagesIn, makeImage } from '../support/images.js'
import { ALL_ROLES, key } from '../support/keys.js'

const SECRET = 'crm-0a1b2c3d4e5f'
const look = spyTool('look', 'read')
const pay = spyTool('pay', 'irreversible')
const belay = useBelay((baseUrl) => ({
  tools: [look.definition, pay.definition],
  keys: [key('ops', [...ALL_ROLES, 'chat']), key('other', ['submit'])],
  redaction: { secrets: [SECRET] },
  models: {
    reader: { baseUrl, model: 'reader', accepts: ['image', 'pdf'], fallback: 'blind' },
    blind: { baseUrl, model: 'blind', accepts: [] },
    backed: { baseUrl, model: 'backed', accepts: [], fallback: 'default' },
    small: { baseUrl, model: 'small', contextWindow: 12_000, maxOutputTokens: 500 },
    careful: { baseUrl, model: 'careful', accepts: ['pdf'], redactPersonalData: true },
  },
}))
const sent = (index) => belay.model.requests.at(index)
const textOf = (request) => JSON.stringify(request.messages)
const refusal = (status, message) => ({ status, body: { error: { message } } })
const NO_IMAGES = refusal(500, 'image input is not supported')

async function upload({ name, type, bytes }, by = 'ops') {
  const headers = { authorization: `Bearer ${by}-secret`, 'content-type': type }
  return (await fetch(`${belay.url}/v1/files?name=${name}`, { method: 'POST', headers, body: bytes })).json()
}
const reading = (fields) => agentGraph({ files: '${{ input.files }}', ...fields })
const read = async (files, fields, more) =>
  belay.run(reading(fields), { files: await Promise.all(files.map((file) => upload(file))) }, more)
const looking = (fields) => belay.run(agentGraph({ tools: ['look'], ...fields }))

const invoice = makePdf(['Invoice INV-7', 'Total 1,250.00'], { name: 'invoice.pdf' })
const scan = makePdf(['Cover', scanPage()], { name: 'scan.pdf' })
const locked = makePdf(['Total'], { name: 'locked.pdf', password: 'pass' })
const image = await makeImage()

beforeEach(() => {
  belay.script = () => 'Done.'
})

test("a task's documents go as text by page and its scans as images, to its judge too", async () => {
  belay.script = inTurn('Done.', verdict(true))
  const notes = { name: 'notes.txt', type: 'text/plain', bytes: Buffer.from('Zahlbar bis März') }
  const run = await read([invoice, makeWord(['Terms apply']), notes, scan, image], {
    checks: [{ judge: 'It is right.' }],
  })
  expect(run.status).toBe('succeeded')
  for (const request of [sent(0), sent(1)]) {
    expect(textOf(request)).toMatch(
      /Page 2 of 2\]\\nTotal 1,250.00.*Terms apply.*Zahlbar bis März.*scan.pdf\\", page 2/,
    )
    expect(imagesIn(request)).toEqual([expect.stringMatching(/^data:image\/jpeg/), dataUrl(image)])
  }
  const [turn] = await belay.all(`/v1/runs/${run.id}/model-calls`)
  const path = `/v1/runs/${run.id}/model-calls/${turn.id}`
  expect(await belay.get(`${path}/body`)).toEqual(sent(0))
  expect((await belay.get(path)).request.messages[0].files).toMatchObject([{ pictureOf: run.id }, { name: image.name }])
})

test('a PDF goes as it is to a model that takes one, and as text to its fallback, when locked or once refused', async () => {
  belay.script = inTurn(refusal(401, 'No.'), 'Done.')
  expect((await read([invoice], { model: 'reader' })).output).toBe('Done.')
  expect(sent(0).messages[0].content[1].file.file_data).toBe(dataUrl(invoice))
  expect(sent(1).messages[0].content).toContain('Total 1,250.00')

  belay.script = () => 'Done.'
  await read([makePdf(['Not to be printed'], { password: '' })], { model: 'reader' })
  expect(sent(2).messages[0].content).toContain('Not to be printed')

  belay.script = inTurn(refusal(400, 'The PDF is not valid.'), 'Done.')
  await read([invoice], { model: 'reader' })
  expect([sent(4).model, sent(4).messages[0].content]).toEqual(['reader', expect.stringContaining('Total 1,250.00')])
})

test('a PDF does not get round redaction', async () => {
  const letter = makePdf([`Write to ann@example.com with ${SECRET}`])
  await read([letter], { model: 'reader' })
  await read([makePdf(['Write to ann@example.com'])], { model: 'careful' })
  expect(sent(0).messages[0].content).toMatch(/ann@example.com with \[SECRET_/)
  expect(sent(1).messages[0].content).toMatch(/Write to \[EMAIL_/)

  const wrapped = makePdf([`Key ${SECRET.slice(0, 9)}\n${SECRET.slice(9)} ends`, 'Harmless'])
  belay.script = inTurn(call('read_document', { id: (await upload(wrapped)).id, images: true }), 'Done.')
  await read([wrapped], { model: 'reader', tools: ['read_document'] })
  expect(sent(3).messages[0].content).toMatch(/Key \[SECRET_\w+\] ends/)
  expect(toolResults(sent(3))[0]).toMatch(/Key \[SECRET_\w+\] ends.*has no image.*document-page-2/)
  expect(imagesIn(sent(3))).toHaveLength(1)
})

test('no model is asked about a file that it cannot be shown, unless a fallback can', async () => {
  const long = { name: 'long.txt', type: 'text/plain', bytes: Buffer.from('word '.repeat(20_000)) }
  const runs = await Promise.all([
    read([locked], { model: 'backed' }),
    read([{ name: 'a.bin', type: 'application/zip', bytes: Buffer.from([0, 1]) }]),
    read([scan], { model: 'blind' }),
    read([long], { model: 'small' }),
    read([image, await makeImage({ grey: 1 })], { limits: { tokens: 3000 } }),
  ])
  expect(runs.map(({ error }) => [error.code, error.reason, error.message])).toEqual([
    ['denied', 'unreadable_file', expect.stringMatching(/locked.pdf .*password/)],
    ['denied', 'unreadable_file', expect.stringContaining('a.bin is not a PDF')],
    ['model_failed', 'cannot_see', expect.stringContaining('has a scan as page 2')],
    ['model_failed', 'context_overflow', expect.stringContaining('"long.txt" is too long')],
    ['budget_exceeded', 'tokens', expect.any(String)],
  ])
  expect(belay.model.requests).toEqual([])
  expect((await read([scan], { model: 'backed' })).output).toBe('Done.')
  expect([sent(0).model, imagesIn(sent(0)).length]).toEqual(['scripted', 1])
})

test("a result's files are shown, apart from another owner's and a broken one, of which the agent is told", async () => {
  const foreign = await upload(await makeImage({ grey: 7 }), 'other')
  const files = { page: { shots: [await upload(image), foreign] }, bill: await upload(locked) }
  look.behave = () => files
  const parrot = ({ messages }) => messages.at(-2).content
  belay.script = inTurn(call('look'), parrot, 'Done.')
  expect((await looking()).output).toBe('Done.')
  expect(imagesIn(sent(1))).toEqual([dataUrl(image)])
  expect(toolResults(sent(1))[0]).toMatch(new RegExp(`There is no file ${foreign.id}.*locked.pdf .*password`, 's'))
})

test('a server that refuses images is asked once more, and its model is told from then on', async () => {
  look.behave = () => upload(image)
  const replies = inTurn(call('look'), call('look', { again: true }), 'Done.')
  belay.script = (request) => (imagesIn(request).length > 0 ? NO_IMAGES : replies())
  expect((await looking()).output).toBe('Done.')
  expect(belay.model.requests.map((request) => imagesIn(request).length)).toEqual([0, 1, 0, 0])
  expect(toolResults(sent(-1))[1]).toContain('is an image, and this model cannot see images')
  expect((await read([image])).error).toMatchObject({ code: 'model_failed', reason: 'cannot_see' })
})

test('old screenshots leave before anything is summarised, and stay away', async () => {
  look.behave = async ({ grey }) => upload(await makeImage({ grey }))
  const looks = (count) => Array.from({ length: count }, (_, grey) => call('look', { grey }))
  const counts = () =>
    belay.model.requests.splice(0).map((request) => (isSummarising(request) ? 'summary' : imagesIn(request).length))
  belay.script = inTurn(...looks(7), 'Done.')
  await looking({ model: 'small' })
  expect(counts()).toEqual([0, 1, 2, 3, 4, 5, 1, 2])

  belay.script = inTurn(...looks(3), refusal(413, 'Too large.'), call('look', { grey: 9 }), 'Done.')
  await looking()
  expect(counts()).toEqual([0, 1, 2, 3, 1, 2])
})

test('a long document in a result is read in pages', async () => {
  const bytes = Buffer.from(`${'word '.repeat(1800)}THE END`)
  look.behave = () => upload({ name: 'long.txt', type: 'text/plain', bytes })
  const readOn = (request) => call('read_result', JSON.parse(/read_result with (\{.*?\})/.exec(lastSaid(request))[1]))
  belay.script = inTurn(call('look'), readOn, 'Done.')
  expect((await looking({ model: 'small' })).output).toBe('Done.')
  expect(toolNames(sent(1))).toContain('read_result')
  const [first, rest] = toolResults(sent(2))
  expect((first + rest).match(/\bwo/g)).toHaveLength(1800)
  expect(rest).toContain('THE END')
})

test("a chat's agent is shown a message's files unasked, is told of one that cannot be read, and outlives a deletion", async () => {
  const graph = await belay.upload(chatGraph({ tools: [] }))
  const part = (file) => ({ type: 'file', mediaType: file.type, filename: file.name, url: dataUrl(file) })
  const say = (message) => belay.post(`/v1/chat/${graph}`, { id: 'files', messages: [message] })
  const order = makePdf(['Order 77'])
  await say({ ...said('Look.'), parts: [{ type: 'text', text: 'Look.' }, part(order), part(locked)] })
  expect(lastSaid(sent(0))).toMatch(/Order 77.*locked.pdf .*password/s)
  await say(said('And?'))
  expect(sent(1).messages.slice(0, 2)).toEqual(sent(0).messages)
  const { id } = await upload(order)
  await belay.request('DELETE', `/v1/files/${id}`)
  await say(said('Still?'))
  expect(textOf(sent(2))).toContain(`There is no file ${id}`)
})

test('a gate finds a value in the document that it was read from', async () => {
  look.behave = () => upload(makePdf(['Account 4711']))
  belay.script = inTurn(call('look'), call('pay', { total: 1250, account: 4711, fee: 9 }))
  const { id } = await read([invoice], { tools: ['look', 'pay'] })
  const [{ origins }] = await belay.pending(id)
  expect(origins.values).toEqual([
    { path: 'total', value: 1250, from: 'input', at: 'files[0].id' },
    { path: 'account', value: 4711, from: 'tool', tool: 'look', at: 'id' },
    { path: 'fee', value: 9, from: 'nowhere' },
  ])
})
