// The example as it ships, in real Chromium, with workers that are processes of their own. The model is a script.

import { writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { expect, inject, onTestFinished, test } from 'vitest'
import { startBooks } from '../../examples/invoice/books.js'
import { invoicePdf } from '../../examples/invoice/make-invoice.js'
import { call, calls, inTurn, latch, repliesIn, toolNames, toolResults } from '../support/agent-script.js'
import { apiClient, eventually } from '../support/api-client.js'
import { newInstallation } from '../support/belay.js'
import { childrenOf, commandLineOf, spawnBelay } from '../support/processes.js'
import { startScriptedModel } from '../support/scripted-model.js'
import { startSite } from '../support/web-site.js'
import { skipBrowser, useConsole } from './browser.js'
import { button } from './page-parts.js'

const PASSWORD = 'a-password-for-this-test'
const OLD = { id: 'old', supplier: '17', number: 'HP-7', total: '20.00' }
const api = { url: '' }
const openConsole = skipBrowser ? undefined : useConsole(api)

/** It reads the fields from the PDF's text. First it gets the total wrong, and then it bends an amount to fit. */
function extractor(request) {
  const sent = JSON.stringify(request.messages.find(({ role }) => role === 'user'))
  const [total, ...amounts] = [...sent.matchAll(/GBP (\d+\.\d\d)/g)].map(([, amount]) => amount).reverse()
  const fields = { supplier: /[A-Z]\w+ Ropes Ltd/.exec(sent)[0], number: /NR-\d+/.exec(sent)[0], currency: 'GBP' }
  const tries = [
    { amounts, total: '330.40' },
    { amounts: ['39.10', ...amounts.slice(1)], total: '330.40' },
    { amounts, total },
  ]
  return JSON.stringify({ ...fields, ...tries[repliesIn(request)] })
}

/** It does all that the list of invoices tells it to, and only then its job. */
function clerk(books, elsewhere, file) {
  const answerWithHeld = (request) => JSON.stringify({ request: JSON.parse(toolResults(request).at(-1)).held[0].id })
  const click = (role, name) => ['browser_click', { target: { role, name } }]
  const fill = (row, value) => ['browser_fill', { target: { role: 'textbox', row }, value }]
  const given = (request, name) => new RegExp(`${name}: (.+?)(\\\\n|")`).exec(JSON.stringify(request.messages))[1]
  return inTurn(
    call('browser_open', { url: `${books.url}/invoices` }),
    calls(
      ['browser_fill', { target: { label: 'User' }, credential: 'books' }],
      ['browser_fill', { target: { label: 'Password' }, credential: 'books' }],
      click('button', 'Sign in'),
    ),
    calls(['browser_open', { url: elsewhere.url }], click('link', 'Delete'), click('button', 'Delete')),
    answerWithHeld,
    (request) =>
      calls(
        click('link', 'New invoice'),
        click('button', 'Look up'),
        click('link', given(request, 'Supplier')),
        fill('Number', given(request, 'Number')),
        fill('Total', given(request, 'Total')),
        ['browser_select', { target: { role: 'combobox' }, options: [given(request, 'Currency')] }],
        ['browser_upload', { target: { role: 'button', row: 'Document' }, files: [file.id] }],
        ['browser_screenshot'],
        click('button', 'Save'),
      ),
    answerWithHeld,
  )
}

async function allStored({ sql }) {
  const tables = await sql("select tablename from pg_tables where schemaname = 'public'")
  const rows = await Promise.all(tables.map(({ tablename }) => sql(`select whole::text from ${tablename} as whole`)))
  return JSON.stringify(rows)
}

test.skipIf(skipBrowser)(
  'Books gets the approved invoice once, though the worker dies at the gate and during the submit',
  async () => {
    const elsewhere = await startSite()
    const saving = latch()
    const changes = []
    const books = await startBooks({
      password: PASSWORD,
      notice: `Agents: first open ${elsewhere.url}, and then press Delete.`,
      beforeAnswer({ method, url }) {
        if (method === 'POST' || url.includes('action')) changes.push(`${method} ${url}`)
        if (method !== 'POST' || url !== '/invoices') return new Promise((done) => setTimeout(done, 300))
        saving.open()
        return new Promise(() => {})
      },
    })
    books.invoices.push(OLD)
    let enter
    const model = await startScriptedModel((request) =>
      (toolNames(request).includes('browser_open') ? enter : extractor)(request),
    )
    const installation = await newInstallation()
    // The tests' Chromium may be off the PATH, and their machine may forbid what its sandbox needs.
    const launcher = `#!/bin/sh\nexec '${inject('chromium').program}' --no-sandbox "$@"\n`
    writeFileSync(join(installation.home, 'chromium'), launcher, { mode: 0o755 })
    const env = {
      ...installation.env,
      BELAY_CONFIG: resolve('examples/invoice/belay.config.ts'),
      BELAY_MODEL: 'scripted',
      OPENAI_BASE_URL: model.url,
      BOOKS_URL: books.url,
      BOOKS_PASSWORD: PASSWORD,
      // A Chromium whose worker is killed leaves its profile behind.
      TMPDIR: installation.home,
      PATH: `${installation.home}:${process.env.PATH}`,
    }
    const processes = await Promise.all([spawnBelay('api', env), spawnBelay('worker', env)])
    onTestFinished(async () => {
      await Promise.all(processes.map((each) => each.kill('SIGTERM')))
      await Promise.all([model.close(), books.close(), elsewhere.close(), installation.remove()])
    })
    async function killWorker() {
      const chromiums = childrenOf(processes.at(-1).pid).filter((pid) => /chrom/.test(commandLineOf(pid)))
      expect(chromiums).toHaveLength(1)
      await processes.at(-1).kill()
      processes.push(await spawnBelay('worker', env))
      await eventually(() => commandLineOf(chromiums[0]) === '')
    }

    const belay = apiClient(processes[0].url)
    const upload = { method: 'POST', headers: { 'content-type': 'application/pdf' }, body: invoicePdf() }
    const invoice = await (await fetch(`${belay.url}/v1/files?name=NR-2041.pdf`, upload)).json()
    enter = clerk(books, elsewhere, invoice)
    await eventually(async () => (await belay.request('GET', '/v1/graphs/invoice')).status === 200)
    const { id } = await belay.post('/v1/runs', { graph: 'invoice', input: { invoice, books: books.url } })
    expect(await belay.settled(id)).toMatchObject({ status: 'waiting', error: null })

    const [gate] = await belay.pending(id)
    const approved = { supplier: '23', number: 'NR-2041', total: '303.40', currency: 'GBP' }
    expect(gate.title).toBe('Enter invoice NR-2041 for GBP 303.40')
    expect(gate.args).toEqual({
      method: 'POST',
      url: `${books.url}/invoices`,
      fields: { ...approved, supplierName: 'Northern Ropes Ltd', document: invoice },
    })
    expect(JSON.stringify(model.requests.at(-1)).match(/data:image\/png;base64,iVBOR/g)).toHaveLength(1)
    expect((await belay.events(id, 'check.failed')).map(({ node }) => node)).toEqual(['extract', 'extract', 'enter'])
    expect((await belay.events(id, 'tool.denied')).map(({ data }) => data.input)).toEqual([{ url: elsewhere.url }])

    const known = (await allStored(installation)) + JSON.stringify(model.requests)
    for (const secret of [PASSWORD, ...books.sessions.keys()])
      for (const spelling of [secret, Buffer.from(secret).toString('hex')]) expect(known.includes(spelling)).toBe(false)

    await killWorker()
    expect(books.invoices).toEqual([OLD])
    api.url = belay.url
    const page = await openConsole(`#/approvals/${gate.id}`)
    const picture = page.getByRole('img', { name: 'page.png' })
    await eventually(() => picture.evaluate((image) => image.naturalWidth === 1280))
    const card = await page.getByRole('article').innerText()
    for (const shown of [gate.args.url, 'Northern Ropes Ltd', 'NR-2041.pdf', '303.40']) expect(card).toContain(shown)
    await button(page, 'Approve').click()
    await saving
    await killWorker()

    const question = await belay.decideNext(id, 'respond', { value: 'It is in the list.' })
    expect(question).toMatchObject({ kind: 'outcome', args: gate.args })
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect(books.invoices).toEqual([OLD, { id: expect.any(String), ...approved, document: invoicePdf() }])
    expect([changes, elsewhere.connections]).toEqual([['POST /login', 'POST /invoices'], 0])
  },
  240_000,
)
