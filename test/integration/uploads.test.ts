// Files that are sent to the API, and what runs make of them. The model is scripted.

import { basename } from 'node:path'
import { expect, test } from 'vitest'
import { useBelay } from '../support/belay.js'
import { makePdf, makeWord, scanPage } from '../support/documents.js'

const save = { name: 'save', description: 'Saves.', input: { type: 'object' }, risk: 'read' }
const tools = [
  { ...save, run: (args, { files }) => files.put({ name: 'made.txt', ...args }) },
  {
    ...save,
    name: 'copy_later',
    run: ({ file }, { pending }) => pending({ state: file, every: '1s' }),
    poll: async (file, { files }) => files.put({ name: 'copy.html', type: 'text/html', text: await files.text(file) }),
  },
]
const belay = useBelay({ sandbox: { commands: ['node'] }, tools })

const tool = (name, args = {}, more = {}) => ({ type: 'tool', tool: name, args, ...more })
const PNG = Buffer.from('89504e470d0a1a0a0000000d49484452ff00', 'hex')
const upload = async (body, query = '', headers = {}) => {
  const response = await fetch(`${belay.url}/v1/files${query}`, { method: 'POST', body, headers })
  return { status: response.status, ...(await response.json()) }
}
const form = (...files) => {
  const data = new FormData()
  for (const file of files) data.append('file', file)
  return data
}

test('uploads come raw or in a form, and go out byte for byte as attachments', async () => {
  const json = await upload('{ "not": json', '?name=é "1".json', { 'content-type': 'application/json' })
  expect(json).toMatchObject({ status: 201, name: 'é "1".json', type: 'application/json', size: 13 })
  const response = await fetch(`${belay.url}/v1/files/${json.id}`)
  expect(await response.text()).toBe('{ "not": json')
  expect(response.headers.get('content-disposition')).toBe("attachment; filename*=UTF-8''%c3%a9%20%221%22.json")

  const csv = await upload(form(new File(['a,b'], 'table.csv', { type: 'text/csv' })))
  expect(csv).toMatchObject({ name: 'table.csv', type: 'text/csv', size: 3 })
  expect(await upload(Buffer.from('a,b'))).toMatchObject({ id: csv.id, type: 'text/csv' })
  expect(await upload(Buffer.alloc(0))).toMatchObject({ status: 201, size: 0 })
  expect(await upload(form())).toMatchObject({ status: 422, code: 'invalid_request' })
  expect((await belay.request('GET', `/v1/files/${'0'.repeat(64)}`)).status).toBe(404)
})

test('uploads go into a workspace, and what is made of them comes out', async () => {
  const file = await upload(Buffer.from('quiet'), '?name=../in.txt')
  const shout = 'fs.writeFileSync("out.md", fs.readFileSync("in.txt", "utf8").toUpperCase())'
  const nodes = {
    take: tool('import_file', { id: '${{ input.file.id }}' }),
    shout: tool('run_command', { argv: ['node', '-e', shout] }, { needs: ['take'] }),
    give: tool('export_file', { path: 'out.md' }, { needs: ['shout'] }),
  }
  const run = await belay.run({ workspace: {}, nodes }, { file })
  expect(run.nodes.take.output.path).toBe(basename(file.name))
  expect(await belay.get(`/v1/files/${run.output.give.id}`)).toBe('QUIET')
})

test('an image goes into a prompt, and another kind of file is refused', async () => {
  belay.script = () => 'A dot.'
  const graph = { nodes: { look: { type: 'agent', prompt: 'What is it?', images: ['${{ input.file }}'] } } }
  expect((await belay.run(graph, { file: await upload(PNG) })).output).toEqual({ look: 'A dot.' })
  expect(belay.model.requests[0].messages[0].content).toContainEqual({
    type: 'image_url',
    image_url: { url: `data:image/png;base64,${PNG.toString('base64')}` },
  })
  const { error } = await belay.run(graph, { file: await upload('words', '?name=a.txt') })
  expect(error.message).toBe('The file a.txt is text/plain, not an image.')
})

const statusOf = async ({ id }) => (await belay.request('GET', `/v1/files/${id}`)).status
const remove = async ({ id }) => expect((await belay.request('DELETE', `/v1/runs/${id}`)).status).toBe(204)

test('documents need no type, and are read by built-in tools and by your own', async () => {
  const pdf = await upload(makePdf(['Total 12.50', scanPage()]).bytes)
  const word = await upload(makeWord(['Terms']).bytes)
  expect([pdf.type, word.type]).toEqual(['application/pdf', makeWord([]).type])
  const nodes = { read: tool('read_document', { id: pdf.id }), copy: tool('copy_later', { file: { id: word.id } }) }
  const run = await belay.ended(await belay.start({ nodes }))
  const { read, copy } = run.output
  expect(read.pages).toMatchObject([{ text: 'Total 12.50' }, { scanned: true, image: { type: 'image/jpeg' } }])
  expect([copy.type, await belay.get(`/v1/files/${copy.id}`)]).toEqual(['text/plain', 'Terms'])
  await remove(run)
  expect(await Promise.all([pdf, read.pages[1].image, copy].map(statusOf))).toEqual([200, 404, 404])
})

test('a locked document fails its node at the first try', async () => {
  const { id } = await upload(makePdf(['Secret'], { password: 'x' }).bytes, '?name=locked.pdf')
  const run = await belay.run({ nodes: { read: tool('read_upload', { id }) } })
  expect(run.error.message).toContain('locked.pdf is protected by a password')
  expect(await belay.events(run.id, 'tool.failed')).toHaveLength(1)
})

test('what a tool makes goes with the last run that uses it, unless it is kept or uploaded', async () => {
  await upload('before', '?name=mine.txt')
  const texts = ['passed on', 'made twice', 'before', 'after']
  const nodes = Object.fromEntries(texts.map((text, index) => [`n${index}`, tool('save', { text })]))
  const first = await belay.run({ nodes: { ...nodes, n4: tool('save', { text: 'kept', keep: true }) } })
  const files = Object.keys(first.output)
    .sort()
    .map((node) => first.output[node])
  await upload('after')
  const second = await belay.run({ nodes: { again: nodes.n1 } }, { file: files[0] })

  await remove(first)
  expect(await Promise.all(files.map(statusOf))).toEqual([200, 200, 200, 200, 200])
  await remove(second)
  expect(await Promise.all(files.map(statusOf))).toEqual([404, 404, 200, 200, 200])
  expect(await belay.sql('select from files where id = any($1)', [files.map(({ id }) => id)])).toHaveLength(3)
  expect((await fetch(`${belay.url}/v1/files/${files[2].id}`)).headers.get('content-disposition')).toMatch(/mine.txt$/)
})
