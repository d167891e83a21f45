// The browser's tools in real Chromium, against servers on loopback. In the runs at the end, the model is a script.

import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { afterAll, beforeEach, describe, expect, inject, onTestFinished, test } from 'vitest'
import { agentGraph, call, calls, inTurn, lastSaid, toolResults } from '../support/agent-script.js'
import { eventually } from '../support/api-client.js'
import { useBelay } from '../support/belay.js'
import { browserWorkers } from '../support/browser-calls.js'
import { redirect, startSite } from '../support/web-site.js'
import { skipBrowser, useConsole } from './browser.js'

const PASSWORD = 'sesame & <open>'
const [site, other] = await Promise.all([startSite(), startSite()])
const WHOLE_CHROMIUM = inject('chromium').program
const config = {
  hosts: [site.host],
  privateAddresses: ['127.0.0.1'],
  // The headless shell opens a page in a third of the time. `npm run test:long` has the whole Chromium throughout.
  chromium: process.env.LONG_TESTS ? WHOLE_CHROMIUM : (inject('headlessShell') ?? WHOLE_CHROMIUM),
  // Some machines forbid what it needs.
  sandbox: false,
  credentials: { books: { url: `${site.url}/login`, fields: { user: 'clerk' }, secrets: { password: PASSWORD } } },
  reads: [`POST ${site.url}/search`],
}

const SIGN_IN = `<form method=post action=/login><label>User <input name=user></label>
  <label>Password <input type=password name=password></label><button>Sign in</button></form>`
const form = (action = '/save', more = '') =>
  `<form method=post action=${action}><label>Total <input name=total></label>${more}<button>Save</button></form>`
const posts = () => site.requests.filter(({ line }) => line.startsWith('POST'))
const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable(),
    (error) => error,
  )

beforeEach(() => {
  site.reset()
  other.reset()
})
afterAll(() => [site.close(), other.close()])

describe.skipIf(skipBrowser)('the tools', () => {
  const { worker, files, close } = browserWorkers(config)
  const [a, b] = [worker(), worker()]
  afterAll(close)

  test('nothing on a page reaches another host, and no change leaves by itself', async () => {
    // The whole Chromium has more ways to reach the network than the shell has.
    const whole = worker({ chromium: WHOLE_CHROMIUM })
    onTestFinished(() => whole.browser.close())
    const udp = createSocket('udp4')
    onTestFinished(() => udp.close())
    await once(udp.bind(0, '127.0.0.1'), 'listening')
    udp.on('message', () => other.connections++)
    site.pages = {
      'GET /away': redirect(other.url),
      'GET /hop': redirect('/items/3/delete'),
      'GET /worker.js': { headers: { 'content-type': 'text/javascript' }, body: "fetch('/worker', { method: 'PUT' })" },
      'GET /': `<link rel=preconnect href=${other.url}><link rel=prefetch href=/next><img src=${other.url}/a.png>
        <img src=/away><img src=/hop><iframe src=${other.url}></iframe><a href=/away>Away</a><script>
        new WebSocket('ws://${other.host}'); new WebSocket('ws://${site.host}/socket'); new Worker('/worker.js')
        navigator.sendBeacon('/beacon', 'x'); navigator.serviceWorker.register('/service.js'); window.open('${other.url}')
        setTimeout(() => fetch('/timer', { method: 'POST', keepalive: true }))
        const peer = new RTCPeerConnection({ iceServers: [{ urls: 'stun:127.0.0.1:${udp.address().port}' }] })
        peer.createDataChannel('x'); peer.setLocalDescription()
        peer.onicegatheringstatechange = () => document.body.append('ice ' + peer.iceGatheringState)</script>`,
    }
    await whole.open(site.url)
    const { held, notices } = await whole.call('read', { waitFor: 'ice' })
    expect(held.map(({ url }) => url)).not.toContain(`${site.url}/beacon`)
    expect(notices.join()).toContain('browser_submit')
    await expect(whole.click('link', 'Away')).rejects.toMatchObject({
      name: 'Refusal',
      message: expect.stringContaining('not on an allowed host'),
    })
    for (const url of [other.url, `${site.url}/away`, 'file:///nothing.html'])
      await expect(whole.open(url)).rejects.toMatchObject({ name: 'Refusal' })

    expect(other.connections).toBe(0)
    expect(site.lines().filter((line) => !['GET /', 'GET /away', 'GET /hop', 'GET /worker.js'].includes(line))).toEqual(
      [],
    )
    expect(site.connections).toBe(site.requests.length)
  })

  test('a change is held whatever causes it, and a listed search is not', async () => {
    site.pages = {
      'POST /search': '<p>Three results',
      'GET /': `${form('/save', '<select aria-label=Kind name=kind onchange=this.form.submit()><option>A<option>B</select>')}
        <a href="/x?op=1"><b>Delete</b></a> <a href="/x?op=2" onclick="return confirm('Sure?')">Tidy</a>
        <a href="/x?id=7&op=1">Next</a> <a href=/>Cancel</a> <a href="/x?do=removeItem">Third</a> <button onclick="new Image().src = '/x?op=3'">Yes</button> <form method=post action=/popup target=_blank><button>Apart</button></form>
        <button onclick="const r = new XMLHttpRequest(); r.open('DELETE', '/sync', false); r.send()">Wait</button>
        <form method=post action=/search><button>Search</button></form>`,
    }
    await a.open(site.url)
    const views = [
      await a.fill('Total', { value: '5', enter: true }),
      await a.call('select', { target: { label: 'Kind' }, options: ['B'] }),
      await a.call('click', { target: { text: 'Delete' } }),
      await a.click('link', 'Tidy'),
      await a.click('link', 'Next'),
      await a.click('link', 'Third'),
      await a.click('button', 'Apart'),
      await a.click('button', 'Wait'),
    ]
    expect(
      views.map(({ held }) => held.map(({ method, url, why }) => `${method} ${url.slice(site.url.length)}: ${why}`)),
    ).toEqual([
      ['POST /save: it is a POST'],
      ['POST /save: it is a POST'],
      ['GET /x?op=1: it comes from the control "Delete"'],
      ['GET /x?op=2: the page asked "Sure?" first'],
      ['GET /x?id=7&op=1: its URL is like that of a link which spoke of a change'],
      ['GET /x?do=removeItem: its URL says "remove"'],
      ['POST /popup: it is a POST'],
      ['DELETE /sync: it is a DELETE'],
    ])
    expect((await a.click('button', 'Yes')).notices.join()).toContain('/x?op=3 was dropped')
    await expect(a.submit(views[0])).rejects.toThrow('holds no request')
    expect((await a.click('button', 'Search')).text).toBe('Three results')
    expect((await a.open(`${site.url}/x?op=5#top`)).held).toHaveLength(1)
    expect((await a.open(site.url)).held).toEqual([])
    expect(site.lines()).toEqual(['GET /', 'POST /search', 'GET /'])
  })

  test("what a page sends on the side takes neither a form's place nor that of a text", async () => {
    site.pages = {
      'GET /': `${form()}<script>const beat = () => fetch('/beat', { method: 'POST' }); beat(); setInterval(beat, 1000)</script>
        <script>document.forms[0].onsubmit = () => void fetch('/count', { method: 'POST' })</script>`,
      'POST /save': '<p>Saved',
    }
    await a.open(site.url)
    await expect(a.call('read', { waitFor: 'Paid', seconds: 1 })).rejects.toThrow(/does not say "Paid".\n"held": /)
    const view = await a.click('button', 'Save')
    await a.call('screenshot')
    expect((await a.submit(view, { waitFor: 'Saved' })).text).toBe('Saved')
    expect(site.lines()).toEqual(['GET /', 'POST /save'])
  })

  test('frames, rows, tick boxes, files and dialogs work, and a doubtful target is refused', async () => {
    site.pages = {
      'GET /': '<frameset cols=*,*><frame src=/menu><frame name=main src=/list></frameset>',
      'GET /menu': `<a href=/report target=_blank>Report</a> <a download=a.pdf href="data:,%25PDF-1.4">Made</a> <button onclick="this.textContent = prompt('Name?')">Ask</button>`,
      'GET /report': {
        headers: {
          'content-type': 'application/force-download',
          'content-disposition': `attachment; filename="${Buffer.from('März.csv').toString('latin1')}"`,
        },
        body: 'a,b',
      },
      'GET /list': `<form method=post action=/save enctype=multipart/form-data><table>
        <tr><td>A-1<td><input type=checkbox name=pick value=1><tr><td>A-10<td><input type=checkbox name=pick value=10>
        </table><label>Code <input name=code maxlength=3></label><label>Scan <input type=file name=scan></label><button>Save</button></form>`,
      'POST /save': '<p>Kept',
    }
    expect((await a.open(site.url)).text).toContain('[frame main]\n| A-1 | checkbox |\n| A-10 | checkbox |')
    await expect(a.call('fill', { target: { role: 'checkbox' }, checked: true })).rejects.toThrow('2 elements match')
    await expect(a.click('button', 'Sav', { seconds: 0.1 })).rejects.toThrow('Nothing on the page matches')
    expect((await a.call('fill', { target: { role: 'checkbox', row: 'A-1' }, checked: true })).text).toBe(
      '| A-1 | checkbox [checked] |',
    )
    await expect(a.fill('Code', { value: '12345' })).rejects.toThrow('only the first 3')
    await a.call('fill', { target: { role: 'checkbox', nth: 2 }, checked: true })
    expect((await a.click('button', 'Ask', { answer: 'Ada' })).text).toContain('button "Ada"')
    const [report] = (await a.call('download', { target: { role: 'link', name: 'Report' } })).files
    expect(await files.get(report.id)).toEqual({ name: 'März.csv', type: 'text/csv', bytes: Buffer.from('a,b') })
    expect(await a.call('download', { target: { text: 'Made' } })).toMatchObject({
      files: [{ name: 'a.pdf', type: 'application/pdf' }],
      notices: [],
    })

    const bytes = Buffer.from(Array.from({ length: 300_000 }, (_, index) => index % 256))
    const scan = await files.put({ name: 'scan.bin', type: 'application/octet-stream', bytes })
    await a.call('upload', { target: { label: 'Scan' }, files: [scan.id] })
    const view = await a.click('button', 'Save')
    expect((await a.describe(view)).args.fields).toEqual({ pick: ['1', '10'], code: '', scan })
    expect((await b.submit(view)).text).toMatch(/button "Ada"\n\[frame main\]\nKept/)
    expect(posts().map(({ body }) => body.includes(bytes.toString('latin1')))).toEqual([true])
  })

  test('a password goes only into its own field of its own request, and is never shown', async () => {
    site.pages = {
      'GET /': `${SIGN_IN}<script>document.forms[0].onsubmit = () => sessionStorage.saw = document.forms[0].password.value</script>`,
      'GET /lure': SIGN_IN.replace('/login', '/comment'),
      'POST /login': ({ body }) => ({
        headers: { 'set-cookie': ['theme=dark', `remember=${encodeURIComponent(PASSWORD)}`] },
        body: `<p>Got ${body}, or sesame &amp; &lt;open&gt;<script>document.write(', saw ' + sessionStorage.saw + ' and ' + document.cookie)</script>`,
      }),
    }
    await a.open(`${site.url}/lure`)
    await a.fill('Password', { credential: 'books' })
    expect((await a.click('button', 'Sign in')).held[0].fields).toEqual({ user: '', password: '********' })

    await a.open(site.url)
    await expect(a.fill('Password', { credential: 'bank' })).rejects.toThrow('no credential named "bank"')
    await a.fill('Password', { credential: 'books' })
    const { text } = await b.click('button', 'Sign in')
    expect(posts().map(({ body }) => Object.fromEntries(new URLSearchParams(body)))).toEqual([
      { user: 'clerk', password: PASSWORD },
    ])
    expect(text).toBe('Got user=clerk&password=********, or ********, saw ******** and theme=dark')
    // The page came from a POST, and is rebuilt without one.
    expect([(await a.call('read')).text, posts().length]).toEqual([text, 1])
  })

  test('any worker goes on from the same page, and asks the application for nothing again', async () => {
    let loads = 0
    site.pages = {
      'GET /': () => ({
        headers: { 'set-cookie': `load=${++loads}` },
        body: `<button onclick="this.textContent = 'Clicked ' + (window.n = (window.n ?? 0) + 1)">Count</button>
          <p id=clock></p><script>setInterval(() => (clock.textContent = new Date().toISOString().slice(11, 19)), 50)</script>
          <label>Total <input id=total></label><button onclick="fetch('/save', { method: 'POST', headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ total: total.value, csrf: 'token ${loads}' }) }).then((r) => r.text()).then((t) => document.body.append(t))">Save</button>`,
      }),
      'POST /save': 'Saved as 7',
    }
    await a.open(site.url, { waitFor: ':' })
    const count = (by) => by.call('click', { target: { role: 'button', nth: 1 } }, { idempotencyKey: 'one call' })
    await count(a)
    await count(b)
    await b.fill('Total', { value: '12' })
    const view = await a.click('button', 'Save')
    expect(view.text).toContain('Clicked 1')
    const { args, show } = await a.describe(view)
    expect([args, show.tokens]).toEqual([
      { method: 'POST', url: `${site.url}/save`, fields: { total: '12' } },
      { csrf: 'token 1' },
    ])

    const request = { request: view.held[0].id }
    await expect(b.call('submit', request, { cleared: { ...args, fields: { total: '1' } } })).rejects.toThrow(
      'not the one',
    )
    const submit = (by) => by.call('submit', request, { cleared: args, idempotencyKey: 'one effect' })
    expect((await submit(b)).text).toContain('Saved as 7')
    expect((await submit(a)).text).toContain('Saved as 7')
    await expect(a.call('submit', request, { cleared: args })).rejects.toMatchObject({ outcomeUnknown: false })
    expect((await a.call('read')).text).toContain('Saved as 7')
    expect(site.lines()).toEqual(['GET /', 'POST /save'])
    expect(posts()).toMatchObject([
      { body: '{"total":"12","csrf":"token 1"}', headers: { cookie: expect.stringContaining('load=1') } },
    ])
  })

  test('a page that cannot be rebuilt is given up until it is opened again', async () => {
    site.pages = { 'GET /': `<script>document.write(Math.random())</script>${form()}` }
    await a.open(site.url)
    await expect(b.fill('Total', { value: '1' })).rejects.toThrow('no longer as it was last seen')
    await expect(a.click('button', 'Save')).rejects.toThrow('browser_open')
  })

  test.each([
    ['a 500', { status: 500 }, { status: 500 }],
    ['a lost connection', (_request, response) => response.destroy(), { outcomeUnknown: true }],
    ['a 422', { status: 422, body: '<p>Too much' }, { status: 422, message: expect.stringContaining('Too much') }],
    ['a bounce to the sign-in', redirect('/welcome'), { message: expect.stringContaining('asked for a sign-in') }],
    ['a page without the text', '<p>Try again', { message: expect.stringContaining('does not say "Saved"') }],
    ['a redirect to another host', () => redirect(other.url), { outcomeUnknown: true }],
  ])('a submit that meets %s is no success, and was sent once', async (_what, answer, expected) => {
    site.pages = { 'GET /': form(), 'GET /welcome': SIGN_IN, 'POST /save': answer }
    await a.open(site.url)
    const isSilent = answer === '<p>Try again'
    const error = await failureOf(
      a.submit(await a.click('button', 'Save'), { waitFor: 'Saved', seconds: isSilent ? 2 : 30 }),
    )
    expect(error).toMatchObject(expected)
    expect([posts().length, other.connections]).toEqual([1, 0])
  })

  test('a 307 makes another held request of it', async () => {
    site.pages = {
      'GET /': form(),
      'POST /save': redirect('/v2', 307),
      'POST /v2': redirect('/done', 302, { 'content-encoding': 'gzip' }),
      'GET /done': 'Done<input type=password hidden>',
    }
    await a.open(site.url)
    const { message } = await failureOf(a.submit(await a.click('button', 'Save')))
    expect(site.lines()).toEqual(['GET /', 'POST /save'])
    const { text } = await a.call('submit', { request: /id (\w+)/.exec(message)[1] })
    expect([text, site.lines().slice(2)]).toEqual(['Done', ['POST /v2', 'GET /done']])
  })
})

describe.skipIf(skipBrowser)('in runs', () => {
  const belay = useBelay({
    browser: { ...config, maxSessions: 2 },
    policies: [{ tool: 'browser_submit', if: 'double(args.fields.total) <= 100', allow: true }],
  })
  const open = useConsole(belay)
  const total = (value) => ({ target: { label: 'Total' }, value })
  const SAVE = { target: { role: 'button', name: 'Save' } }
  const submitHeld = (request) => call('browser_submit', { request: JSON.parse(lastSaid(request)).held[0].id })
  const enter = (value) =>
    calls(['browser_open', { url: site.url }], ['browser_fill', total(value)], ['browser_click', SAVE])
  const tool = (name, args, ...needs) => ({ type: 'tool', tool: `browser_${name}`, args, needs })
  beforeEach(() => {
    site.pages = {
      'GET /': () => form('/save', `<input type=hidden name=csrf value=t${site.requests.length}>`),
      'POST /save': '<p>Saved',
    }
  })

  test("policies, twins, origins and effects see an agent's request, which nobody can edit", async () => {
    belay.script = inTurn(enter('40'), submitHeld, enter('40'), submitHeld, enter('950'), submitHeld, 'Done.')
    const id = await belay.start(agentGraph({ prompt: 'Enter 40.', tools: ['browser_*'] }))
    const twin = await belay.decideNext(id, 'reject')
    expect(twin).toMatchObject({ args: { fields: { total: '40' } }, earlier: { result: { text: 'Saved' } } })

    const [large] = await belay.pending(id)
    expect(large).toMatchObject({
      accepts: ['approve', 'respond', 'reject'],
      title: `Send a change to ${site.host}`,
      show: { screenshot: { type: 'image/png' } },
    })
    expect(large.origins.values).toContainEqual({ path: 'fields.total', value: '950', from: 'nowhere' })
    await expect(belay.decide(large, 'edit', { args: large.args })).rejects.toThrow('takes approve, respond, reject')
    const card = (await open(`#/approvals/${large.id}`)).getByRole('article')
    expect(await card.locator('img').evaluate((image) => image.decode().then(() => image.width))).toBeGreaterThan(0)
    expect(await card.innerText()).toMatch(/will send exactly this\s+To http.*\/save \(POST\)\s+Fields.*total\s+950/s)
    await card.getByRole('button', { name: 'Approve' }).press('Enter')
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect(posts().map(({ body }) => body)).toEqual(['total=40&csrf=t1', 'total=950&csrf=t4'])
    expect((await belay.all(`/v1/runs/${id}/effects`)).map(({ args }) => args.fields)).toEqual([
      { total: '40' },
      { total: '950' },
    ])
    expect(toolResults(belay.model.requests.at(-1)).at(-1)).toContain('Saved')
    expect(await belay.sql('select from browser_sessions where run_id = $1', [id])).toEqual([])
  })

  test('the items of a map each have a page, also beyond the cap, and share the sign-in before them', async () => {
    site.pages['GET /home'] = { headers: { 'set-cookie': 'session=s' }, body: 'Home' }
    const item = await belay.upload({
      nodes: {
        open: tool('open', { url: site.url }),
        fill: tool('fill', total('${{ input.total }}'), 'open'),
        click: tool('click', SAVE, 'fill'),
        save: tool('submit', { request: '${{ nodes.click.held[0].id }}', waitFor: 'Saved' }),
      },
    })
    const each = {
      type: 'map',
      over: "['1', '2', '3']",
      needs: ['home'],
      node: { type: 'graph', graph: item, input: { total: '${{ item }}' } },
    }
    const id = await belay.start({ nodes: { home: tool('open', { url: `${site.url}/home` }), each } })
    expect(await belay.settled(id)).toMatchObject({ status: 'succeeded', error: null })
    expect(
      posts()
        .map(({ body, headers }) => `${body.split('&')[0]} ${headers.cookie}`)
        .sort(),
    ).toEqual(['1', '2', '3'].map((value) => `total=${value} session=s`))
  })

  test('a retry goes on from the page, a fork has only what was sent, and deleting a run deletes its page', async () => {
    const nodes = {
      open: tool('open', { url: site.url }),
      click: tool('click', SAVE, 'open'),
      save: tool('submit', { request: '${{ nodes.click.held[0].id }}', waitFor: 'Saved' }),
    }
    const unchecked = { nodes: { ...nodes, save: tool('submit', { request: 'any' }) } }
    await expect(belay.upload(unchecked)).rejects.toThrow(/browser_submit needs .+waitFor/)
    const id = await belay.start({ nodes })
    await belay.decideNext(id, 'reject')
    await belay.ended(id)
    const fork = await belay.post(`/v1/runs/${id}/fork`, { from: 'save' })
    expect((await belay.ended(fork.id)).error.message).toContain('A fork does not get the pages')

    site.pages['POST /save'] = { status: 503 }
    await belay.post(`/v1/runs/${id}/retry`, {})
    await belay.decideNext(id)
    expect((await belay.decideNext(id, 'reject')).kind).toBe('outcome')
    await belay.until(id, ({ status }) => status === 'failed')
    const late = await belay.post(`/v1/runs/${id}/fork`, { from: 'save' })
    const question = await belay.decideNext(late.id, 'respond', { value: 'It is there.' })
    expect(question).toMatchObject({ kind: 'outcome', args: { url: `${site.url}/save` } })
    expect([(await belay.ended(late.id)).status, posts().length]).toEqual(['succeeded', 1])
    await eventually(async () => (await belay.request('DELETE', `/v1/runs/${id}`)).status < 300)
    expect(await belay.sql('select from browser_sessions where run_id = $1', [id])).toEqual([])
  })
})
