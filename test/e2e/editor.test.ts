// The graph editor's two views in Chromium, on real Temporal and Postgres. The model is scripted.

import { resolve } from 'node:path'
import { beforeEach, describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { importConfig } from '../../config/import-config.js'
import { BUILTIN_NAMES } from '../../core/loop/names.js'
import { EXAMPLE_GRAPHS } from '../console/graph-samples.js'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { PHONE, skipBrowser, useConsole } from './browser.js'
import { button, runIdOf } from './page-parts.js'

const KEYS = { ops: 'o'.repeat(32), viewer: 'v'.repeat(32), tenant: 't'.repeat(32) }
const NOTE = {
  type: 'object',
  required: ['text', 'postcode'],
  properties: { text: { type: 'string' }, postcode: { type: 'string' }, copies: { type: 'integer' } },
}
const post = spyTool('post_note', 'reversible', { input: NOTE })
/** The examples are only opened and saved, so their tools need no more than a name. */
const EXAMPLE_TOOLS = EXAMPLE_GRAPHS.flatMap(([, text]) => [
  ...text.matchAll(/\btool: (\w+)|\btools: \[(.*)\]/g),
]).flatMap(([, one, several]) => one ?? several.split(', '))
const typed = await Promise.all(
  ['order', 'support-tickets'].map((name) => importConfig(resolve('examples', name, 'belay.config.ts'))),
)
const toolNames = new Set([...EXAMPLE_TOOLS, ...typed.flatMap(({ tools }) => tools.map(({ name }) => name))])
const belay = useBelay({
  tools: [
    post.definition,
    ...[...toolNames]
      .filter((name) => ![...BUILTIN_NAMES, 'ask_user'].includes(name))
      .map((name) => spyTool(name, 'reversible').definition),
  ],
  graphs: typed.flatMap(({ graphs }) => graphs),
  workspaces: { repos: ['/unused'] },
  browser: { hosts: ['127.0.0.1'] },
  sandbox: { commands: ['node'], isolation: 'none' },
  fetch: { hosts: ['127.0.0.1'] },
  sql: { shop: { url: 'postgres://127.0.0.1/unused' } },
  keys: [
    { name: 'ops', key: KEYS.ops, roles: ['submit', 'approve', 'read', 'admin'] },
    { name: 'viewer', key: KEYS.viewer, roles: ['read'] },
    { name: 'tenant', key: KEYS.tenant, roles: ['admin'], tenant: 'acme' },
  ],
})
const ops = { key: KEYS.ops }

const NOTES = `# Written by hand.\r
nodes:\r
  draft:   # the first step\r
    type: agent\r
    prompt: 'Write a note'\r
    params: { temperature: 0 }\r
\r
  post: {type: tool, tool: post_note, args: {text: "\${{ nodes.draft }}", postcode: '04109'}}\r
`

const BUILT = `
nodes:
  draft:
    type: agent
    prompt: |-
      Note: #1, no \${{ '\${{' }} and 04109
      is about \${{ input.topic }}
    files: ["\${{ input.memo }}"]
    schema:
      type: object
      required: [text, urgent]
      properties:
        text: { type: string }
        urgent: { type: boolean }
    checks:
      - { assert: "size(output.text) > 0" }
  branch:
    type: router
    routes:
      - { if: "nodes.draft.urgent", to: post_note }
    default: end
  post_note:
    type: tool
    tool: post_note
    args: { text: "\${{ nodes.draft.text }}", postcode: "04109" }
    gate: {}
    onReject: { back: draft, max: 2 }
`

const field = (scope, name) => scope.getByLabel(name, { exact: true })
const nodeOf = (page, id) => page.locator(`[data-node="${id}"]`).getByRole('button')
const sourceOf = async (name) => (await belay.get(`/v1/graphs/${name}`)).source
const saved = (page) => page.getByText('Saved', { exact: true }).waitFor()

async function centreOf(locator) {
  const { x, y, width, height } = await locator.boundingBox()
  return [x + width / 2, y + height / 2]
}

/** Drags a line from one node to another, and says what it means. */
async function connect(page, from, to, meaning) {
  await page.locator(`[data-node="${from}"] .outlet`).hover()
  await page.mouse.down()
  await page.mouse.move(...(await centreOf(nodeOf(page, to))), { steps: 3 })
  await page.mouse.up()
  await page
    .getByRole('dialog', { name: `Connect ${from} to ${to}` })
    .getByLabel(meaning)
    .check()
  await button(page, 'Connect').click()
}

async function pickValue(page, label, value) {
  await button(page, `Pick a value for ${label}`).click()
  await button(page.getByRole('dialog'), value).click()
}

/** What has just been added has the focus in its name. */
async function nameIt(page, name) {
  await page.keyboard.insertText(name)
  await page.keyboard.press('Enter')
}

async function tabTo(page, locator, key = 'Tab') {
  const target = await locator.elementHandle()
  for (let presses = 0; !(await target.evaluate((element) => element === document.activeElement)); presses++) {
    expect(presses, `${locator} cannot be reached`).toBeLessThan(80)
    await page.keyboard.press(key)
  }
}

beforeEach(() => post.reset())

test("the palette has the workers' tools and the saved graphs, for the operator alone", async () => {
  const input = { type: 'object' }
  const name = await belay.upload({ input, nodes: { a: { type: 'value', value: 1 } }, output: { a: '${{ nodes.a }}' } })
  const palette = await belay.get('/v1/palette')
  expect(palette.tools[0]).toEqual({
    name: 'post_note',
    description: 'The post_note tool.',
    risk: 'reversible',
    input: NOTE,
  })
  expect(palette.graphs).toContainEqual({ name, input, outputs: ['a'] })
  expect(palette.models).toEqual(['default'])
  for (const key of [KEYS.viewer, KEYS.tenant])
    expect((await belay.as(key).request('GET', '/v1/palette')).status).toBe(403)
})

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)

  test('a graph with an agent, a branch, a gated tool and a send-back is built by dragging, and runs', async () => {
    const page = await open('#/new-graph', ops)
    const drop = (name) =>
      button(page, `Add ${name}`).dragTo(page.locator('.board'), { targetPosition: { x: 300, y: 420 } })
    await button(page, 'Clear the example').click()
    await field(page, 'Graph name').fill('notes')
    await button(page.getByRole('group', { name: 'Input', exact: true }), 'Add a field').click()
    await nameIt(page, 'topic')
    await button(page.getByRole('group', { name: 'Input', exact: true }), 'Add a field').click()
    await nameIt(page, 'memo')
    await field(page, 'Kind of memo').selectOption('File')

    await drop('Agent')
    await nameIt(page, 'draft')
    const prompt = 'Note: #1, no ${{ and 04109\nis about '
    await field(page, 'Prompt').fill(prompt)
    await pickValue(page, 'Prompt', 'Input › topic')
    await button(page, 'Add a file').click()
    expect(await page.getByRole('dialog').getByRole('listitem').allInnerTexts()).toEqual(['Input › memo'])
    await page.keyboard.press('Enter')
    for (const name of ['text', 'urgent']) {
      await button(page, 'Add a field').click()
      await nameIt(page, name)
    }
    await field(page, 'Kind of urgent').selectOption('Yes or no')
    await page.getByText('Checks', { exact: true }).click()
    await button(page, 'Add a check').click()
    await field(page, 'Value to test').selectOption('Result › text')
    await field(page, 'Test').selectOption('is not empty')

    await drop('Branch')
    await button(page, 'Add post_note').dragTo(nodeOf(page, 'draft'))
    await page.getByLabel('Use its result as text').check()
    await field(page, 'Which part').selectOption('draft › text')
    await button(page, 'Connect').click()
    await field(page, 'postcode').fill('04109')
    await page.locator('summary', { hasText: 'Approval' }).click()
    await field(page, 'Ask a person first').check()

    await connect(page, 'branch', 'post_note', 'Go there if a condition holds')
    await field(page, 'Value to test').selectOption('draft › urgent')
    await connect(page, 'post_note', 'draft', 'Send the work back if a person rejects post_note')
    await field(page, 'Most send-backs').fill('2')
    await button(page, 'Save').click()
    await page.getByRole('heading', { name: 'notes', exact: true }).waitFor()
    expect(await sourceOf('notes')).toContain(BUILT)

    belay.script = ({ messages }) => {
      const urgent = JSON.stringify(messages).includes('is about fire')
      return JSON.stringify({
        text: JSON.stringify(messages).includes('Shorter.') ? 'Fire!' : 'There is a fire.',
        urgent,
      })
    }
    await button(page, 'Start a run').click()
    const form = page.getByRole('dialog')
    await field(form, 'Topic').fill('fire')
    await field(form, 'Memo').setInputFiles({
      name: 'memo.txt',
      mimeType: 'text/plain',
      buffer: Buffer.from('Smoke in room 4'),
    })
    await form.getByText('memo.txt').waitFor()
    await button(form, 'Start').click()
    await page.waitForURL(/#\/runs\//)
    const fire = await belay.get(`/v1/runs/${runIdOf(page)}`)
    const lunch = await belay.post('/v1/runs', { graph: 'notes', input: { ...fire.input, topic: 'lunch' } })
    await belay.decideNext(fire.id, 'reject', { comment: 'Shorter.' })
    await belay.decideNext(fire.id)
    expect(await belay.ended(fire.id)).toMatchObject({ status: 'succeeded' })
    expect(await belay.ended(lunch.id)).toMatchObject({
      status: 'succeeded',
      nodes: { post_note: { status: 'skipped' } },
    })
    expect(post.calls).toEqual([{ text: 'Fire!', postcode: '04109' }])
    const sent = JSON.stringify(belay.model.requests)
    for (const words of [JSON.stringify(`${prompt}fire`).slice(1, -1), 'Smoke in room 4']) expect(sent).toContain(words)
  })

  test('nodes are added, filled in, connected, renamed, deleted and brought back by keyboard alone', async () => {
    const name = await belay.upload(NOTES)
    const page = await open(`#/graphs/${name}`, ops)
    const { keyboard } = page
    const press = async (locator, key = 'Enter', towards = 'Tab') => {
      await tabTo(page, locator, towards)
      await keyboard.press(key)
    }
    await press(button(page, 'Add Approval'))
    await nameIt(page, 'review')
    await press(button(page, 'Pick a value for Show'))
    await keyboard.type('draft\n')
    await keyboard.press('Escape')
    await keyboard.press('c')
    await tabTo(page, page.getByRole('radio', { checked: true }))
    await tabTo(page, page.getByLabel('Run after review'), 'ArrowDown')
    await keyboard.press('Enter')

    await keyboard.press('Escape')
    await press(nodeOf(page, 'draft'), 'Enter', 'Shift+Tab')
    await nameIt(page, 'first-draft')
    await keyboard.press('Escape')
    await keyboard.press('Delete')
    const dialog = page.getByRole('dialog', { name: 'Delete first-draft?' })
    expect(await dialog.getByRole('listitem').allInnerTexts()).toEqual(['post: arguments', 'review: show'])
    await press(button(dialog, 'Delete'))
    await page.locator('[data-node=review]').getByText('1 error').waitFor()
    await keyboard.press('ControlOrMeta+z')
    await button(page, 'Save').and(page.locator(':enabled')).waitFor()
    // A name that is still being typed is saved too.
    await press(nodeOf(page, 'review'), 'Enter', 'Shift+Tab')
    await keyboard.insertText('look')
    await keyboard.press('ControlOrMeta+s')
    await saved(page)

    const added = '\r\n  review:\r\n    type: approval\r\n    show: ${{ nodes.draft }}\r\n'
    const expected = (NOTES.replace("'04109'}", '$&, needs: [review]') + added)
      .replaceAll('review', 'look')
      .replace('  draft:', '  first-draft:')
      .replaceAll('nodes.draft', "nodes['first-draft']")
    expect(await sourceOf(name)).toBe(expected)
  })

  test('the views stay in step with one history, a problem leads to its field, and broken YAML loses nothing', async () => {
    const name = await belay.upload(NOTES)
    const page = await open(`#/graphs/${name}`, { ...ops, viewport: PHONE })
    await nodeOf(page, 'post').click()
    expect((await field(page, 'Node name').boundingBox()).y).toBeLessThan(PHONE.height * 0.7)
    await field(page, 'copies').fill('1,5')
    await nodeOf(page, 'draft').click()
    await page.getByRole('list', { name: 'Problems' }).getByText('nodes.post.args.copies').click()
    await field(page, 'copies').and(page.locator(':focus[aria-invalid=true]')).fill('2')
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.width)

    await nodeOf(page, 'draft').click()
    await button(page, 'Edit in YAML: params').click()
    await page.locator('.cm-focused .cm-activeLine', { hasText: 'params' }).waitFor()
    await page.getByLabel('Graph source').getByText('copies').waitFor()
    await page.keyboard.insertText('\n    instructions: Be brief')
    await button(page, 'Visual').click()
    expect(await field(page, 'Instructions').inputValue()).toBe('Be brief')
    await field(page, 'Prompt').fill('no')

    await button(page, 'YAML').click()
    await page.getByLabel('Graph source').press('[')
    await button(page, 'Visual').click()
    await page.getByText('The YAML cannot be read').waitFor()
    for (const step of ['Undo', 'Undo', 'Redo']) await button(page, step).click()
    await button(page, 'Save').click()
    await saved(page)
    expect(await sourceOf(name)).toBe(
      NOTES.replace('Write a note', 'no')
        .replace("'04109'", '$&, copies: 2')
        .replace('0 }', '$&\r\n    instructions: Be brief'),
    )
  })

  test('opening every node of an example, editing, taking that back and saving changes no byte', async () => {
    const written = ['order', 'ticket', 'ticket-bug', 'ticket-question', 'ticket-refund']
    await eventually(async () => (await belay.request('GET', '/v1/graphs/ticket')).status === 200)
    const examples = [
      ...EXAMPLE_GRAPHS,
      ...(await Promise.all(written.map(async (name) => [name, await sourceOf(name)]))),
    ]
    const page = await open('#/graphs', ops)
    // The edits themselves are tried on every example in test/console.
    for (const [file, text] of examples) {
      const { name = file, description, nodes } = parse(text)
      await belay.upload(text, name)
      await page.goto(`${belay.url}/#/graphs/${name}`)
      await page.getByText(description).first().waitFor()
      if (written.includes(file)) await page.getByText('This graph is written in TypeScript').waitFor()
      for (const id of Object.keys(nodes)) await nodeOf(page, id).dispatchEvent('click', { detail: 1 })
      expect(await button(page, 'Undo').getAttribute('aria-disabled'), file).toBe('true')

      // Save is offered only for a change, so one is made, and all else has to be as it was.
      await button(page, 'Input and output').press('Enter')
      await field(page, 'Description').fill(`${description}: "#1"`)
      await field(page, 'Description').fill(description)
      await saved(page)
      await field(page, 'Description').fill(`${description} Again.`)
      await button(page, 'Save').and(page.locator(':enabled')).press('Enter')
      await saved(page)
      expect(await sourceOf(name), file).toBe(text.replace(description, `${description} Again.`))
    }
  })
})
