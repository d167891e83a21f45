// A graph's page in Chromium, on real Temporal and Postgres.

import { describe, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { spyTool, useBelay } from '../support/belay.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'
import { skipBrowser, useConsole } from './browser.js'
import { button, link } from './page-parts.js'
import { loseReply, replyWasLost } from './presses.js'

const belay = useBelay({
  tools: [spyTool('lookup', 'read').definition],
  keys: [key('ops', ALL_ROLES), key('ada', ['admin'])],
})
const ops = { key: 'ops-secret' }

const node = (id) => `  ${id}: { type: value, value: ${id} }\n`
const ONE = `nodes:\n${node('one')}`
const liveText = async (name) => (await belay.get(`/v1/graphs/${name}`)).source
const press = (scope, name) => button(scope, name).and(scope.locator(':enabled')).press('Enter')
// Playwright's isEnabled also counts the half second after any click, in which all buttons ignore the pointer.
const canSave = (page) => button(page, 'Save').evaluate((save) => !save.disabled)

async function write(page, text) {
  await button(page, 'YAML').click()
  await page.getByLabel('Graph source').click()
  await page.keyboard.press('ControlOrMeta+a')
  await page.keyboard.insertText(text)
}

describe.skipIf(skipBrowser)('in a browser', () => {
  const open = useConsole(belay)

  test('the YAML view marks an error on its line, redraws, and saves from the keyboard', async () => {
    const name = await belay.upload(ONE)
    const page = await open(`#/graphs/${name}`, ops)
    await write(page, 'nodes:\n  find:\n    type: tool\n    tool: lokup\n')
    await page.getByRole('list', { name: 'Problems' }).getByText('Line 4').waitFor()
    await page.locator('.cm-lintRange-error').first().waitFor()
    expect((await page.locator('.cm-lintRange-error').allInnerTexts()).join('')).toBe('tool: lokup')
    expect(await canSave(page)).toBe(false)

    const mended = 'nodes:\n  find:\n    type: tool\n    tool: lookup\n'
    await write(page, mended)
    await button(page, 'find').waitFor()
    await page.keyboard.press('ControlOrMeta+s')
    await eventually(async () => (await belay.get(`/v1/graphs/${name}`)).source === mended)
    await page.getByText('Saved', { exact: true }).waitFor()
  })

  test('a new graph is saved only under a free name, and failed requests leave Save working', async () => {
    await belay.upload(ONE, 'my-graph')
    const page = await open('#/new-graph', ops)
    await press(page, 'Save')
    await page.getByRole('alert').getByText('There is already a graph named my-graph').waitFor()
    expect(await liveText('my-graph')).toBe(ONE)

    await page.route('**/v1/drawings', (route) => route.abort())
    await write(page, `name: my-graph-2\n${ONE}`)
    await page.getByRole('alert').getByText(belay.url).waitFor()
    expect(await canSave(page)).toBe(true)
    await page.unrouteAll()
    await press(page, 'Save')
    await page.getByRole('heading', { name: 'my-graph-2' }).waitFor()
  })

  test("the second of two people is stopped, and keeps their node and the first's, even across a reload", async () => {
    const name = await belay.upload(ONE)
    const page = await open(`#/graphs/${name}`, ops)
    await write(page, ONE + node('mine'))
    await clientOf(belay, 'ada').upload(ONE + node('theirs'), name)
    await press(page, 'Save')
    await page.getByRole('alert').getByText('saved by ada').waitFor()
    expect(await liveText(name)).toBe(ONE + node('theirs'))

    await page.reload()
    await press(page, 'Compare')
    expect(await canSave(page)).toBe(false)
    expect(await page.getByRole('list', { name: 'Their changes' }).getByRole('insertion').innerText()).toContain(
      'theirs',
    )
    await press(page, 'Keep both')
    await press(page, 'Save')
    await page.getByText('Saved', { exact: true }).waitFor()
    expect(await liveText(name)).toBe(ONE + node('theirs') + node('mine'))
  })

  test('a version is compared, restored and evaluated, its file is named, and the graph is archived', async () => {
    await belay.upload(ONE, 'kept')
    await belay.request('PUT', '/v1/graphs/kept?via=file&path=graphs/kept.yaml', ONE + node('two'))
    await belay.ended((await belay.post('/v1/runs', { graph: 'kept' })).id)
    const page = await open('#/graphs/kept', ops)
    const dialog = page.getByRole('dialog')
    await page.getByText('This graph is kept in graphs/kept.yaml').waitFor()

    await link(page, 'Versions').press('Enter')
    const revisions = page.getByRole('list', { name: 'Revisions' })
    expect(await revisions.getByRole('listitem').first().innerText()).toMatch(
      /Revision 2.*Live.*Saved by ops from a file/s,
    )
    await link(revisions, 'Revision 1').press('Enter')
    await press(page, 'Restore')
    expect(await dialog.getByRole('deletion').innerText()).toContain('two')
    await press(dialog, 'Restore')
    await revisions.getByText('Restored by ops in the console').waitFor()
    expect(await liveText('kept')).toBe(ONE)

    await link(revisions, 'Revision 2').press('Enter')
    await press(page, 'Eval against live')
    await loseReply(page, '/v1/evals')
    await press(dialog, 'Run 2 trials')
    await replyWasLost(page)
    // Back online, the form reads its list of cases again, which now begins with the eval that it has started.
    await eventually(async () => {
      await page.evaluate(() => dispatchEvent(new Event('online')))
      return (await dialog.getByRole('option').count()) === 2
    })
    await press(dialog, 'Run 2 trials')
    await page.getByText('from 100% to 100% over 1 shared case').waitFor()
    expect(await belay.all('/v1/evals?graph=kept')).toHaveLength(2)

    await page.goto(`${belay.url}/#/graphs/kept`)
    await page.getByText('The live version differs from its file').waitFor()
    await press(page, 'Archive')
    await press(dialog, 'Archive')
    await page.getByText('This graph is archived').waitFor()
    expect(await page.getByRole('button', { name: /^(Save|Start a run)$/ }).count()).toBe(0)
    await link(page.getByRole('main'), 'Graphs').press('Enter')
    await link(page, 'Archived').press('Enter')
    await link(page, 'kept').press('Enter')
    await press(page, 'Bring back')
    await press(dialog, 'Bring back')
    await button(page, 'Start a run').waitFor()
  })
})
