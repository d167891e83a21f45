// What the browser decides and stores, without Chromium.

import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { resolveConfig } from '../../config/load.js'
import { readSettings } from '../../config/settings.js'
import { whyHeld } from '../../core/browser/changes.js'
import { isLikeSuspect, NO_LINKS, withLinks } from '../../core/browser/links.js'
import { areParallel, nearestSessions } from '../../core/browser/sessions.js'
import { launchChromium } from '../../harness/browser/chromium.js'
import { credentialFor, signedIn } from '../../harness/browser/credentials.js'
import { describeRequest } from '../../harness/browser/fields.js'
import { SavedSessions } from '../../harness/browser/saved.js'
import { Tabs } from '../../harness/browser/tabs.js'
import { latch } from '../support/agent-script.js'
import { sessionTable } from '../support/browser-calls.js'

const APP = 'https://books.example'
const FORM = 'application/x-www-form-urlencoded'
const post = (path, body, type = FORM, headers = {}) => ({
  method: 'POST',
  url: APP + path,
  headers: { 'content-type': type, ...headers },
  body: Buffer.from(body, 'latin1').toString('base64'),
})

describe('which requests are held', () => {
  const isHeld = (line, lists = {}, headers = {}) => {
    const [method, path] = line.split(' ')
    return whyHeld({ method, url: APP + path, headers }, lists) !== undefined
  }

  test.each([
    'POST /',
    'PUT /a',
    'OPTIONS /',
    'GET /a/3/delete',
    'HEAD /a?do=Remove',
    'GET /doDelete.aspx',
    'GET /deleteinvoice.php',
    'GET /%64elete',
    'GET /l%C3%B6schen',
    'GET /a?_method=put',
    'GET /a.png?op=delete',
  ])('%s is', (line) => expect(isHeld(line)).toBe(true))

  test.each([
    'GET /',
    'GET /invoices/new',
    'GET /payments?saved=1',
    'GET /a?deleted=1',
    'GET /icons/delete.png',
    'GET /models',
  ])('%s is not', (line) => expect(isHeld(line)).toBe(false))

  test('the longest of the lists decides, and a tie holds the request', () => {
    const lists = {
      changes: ['*', `${APP}/app/do.php*`, `${APP}/tie`],
      reads: [`${APP}/app/*`, `${APP}/tie`, `POST ${APP}/search?*`],
    }
    const lines = [
      'GET /app/cancel-form',
      'POST /search?q=1',
      'GET /',
      'POST /app/a',
      'POST /searches',
      'GET /tie',
      'GET /app/do.php?1',
      'GET /app//D%6f.php',
      'GET /app/..%2fadmin',
    ]
    expect(lines.filter((line) => !isHeld(line, lists))).toEqual(lines.slice(0, 2))
    expect(isHeld('POST /search?q=1', lists, { 'x-http-method-override': 'DELETE' })).toBe(true)
    expect(whyHeld(post('/search?q=1', ''), lists, { body: 'q=1&_method=DELETE' })).toBeDefined()
  })
})

test.each([
  ['/do?id=3&op=9&more', true, true],
  ['/DO/?op=%39&id=3', true, true],
  ['/do?op=2&id=4', true, false],
  ['/items/3', true, false],
  ['/do?op=1&id=3', false, false],
  ['/do?op=1', false, false],
  ['/list?page=2', false, false],
])('%s is like a link that changes: %s if typed, %s if a page leads to it', (path, ...expected) => {
  const urls = (...paths) => paths.map((each) => APP + each)
  const suspects = urls('/do?op=9&id=3', '/items/3', '/list#top')
  const links = withLinks(NO_LINKS, { suspects, visited: urls('/list', '/do?op=1&id=3') })
  expect([true, false].map((typed) => isLikeSuspect(APP + path, links, typed))).toEqual(expected)
})

describe('how a request is shown', () => {
  const argsOf = async (request, charset = 'utf-8') =>
    (await describeRequest(request, charset, ({ name }) => ({ name }))).args

  test('any form reads back as it was written', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.constantFrom('a', 'b[]', '__proto__', 'ü &='), fc.string({ unit: 'grapheme' })), {
          minLength: 1,
        }),
        async (pairs) => {
          const { fields } = await argsOf(post('/', new URLSearchParams(pairs).toString()))
          for (const [name] of pairs)
            expect([Object.getOwnPropertyDescriptor(fields, name).value].flat()).toEqual(
              pairs.filter(([each]) => each === name).map(([, value]) => value),
            )
        },
      ),
      { seed: 21 },
    ))

  test("a form in an old encoding is read in its page's", async () => {
    expect((await argsOf(post('/', 'name=M%FCller+%80'), 'windows-1252')).fields).toEqual({ name: 'Müller €' })
  })

  test.each([
    ['{"total":1,"total":900}', 'application/json'],
    ['{"id":7312640981234567891}', 'application/json'],
    [
      '--b\r\nContent-Disposition: form-data; name="a"; name="total"\r\n\r\n9\r\n--b--\r\n',
      'multipart/form-data; boundary=b',
    ],
  ])('%j could be read in two ways, so it is shown whole', async (body, type) => {
    expect(await argsOf(post('/', body, type))).toMatchObject({ fields: {}, body })
  })

  test("a script's own headers are shown, and cookies are not", async () => {
    const { headers } = await argsOf(
      post('/', 'a=1', FORM, { cookie: 's=1', authorization: 'Bearer x', 'x-account': '7' }),
    )
    expect(headers).toEqual({ 'x-account': '7' })
  })
})

describe('credentials', () => {
  const books = { url: `${APP}/index.php?page=login`, fields: { user: 'clerk' }, secrets: { pw: 'open sesame' } }
  const bodyOf = (request) => Buffer.from(signedIn(request, books)?.body ?? '', 'base64').toString()

  test('a sign-in gets its values, as a form or as JSON, and keeps its other fields', () => {
    expect(bodyOf(post('/index.php?page=login', 'next=%FC&user=x&pw=x'))).toBe('next=%FC&user=clerk&pw=open+sesame')
    expect(bodyOf(post('/index.php?page=login', '{"user":"","pw":""}', 'application/json'))).toBe(
      '{"user":"clerk","pw":"open sesame"}',
    )
  })

  test.each([
    ['/index.php?page=login&do=delete', 'user=x&pw=x'],
    ['/index.php?page=login', 'user=x&comment=x'],
    ['/index.php?page=login', 'user=x&pw=x&pw=y'],
  ])('%s with %s is no sign-in', (path, body) => expect(signedIn(post(path, body), books)).toBeUndefined())

  test('one can be kept to tenants and graphs', () => {
    const config = { credentials: { books: { ...books, tenants: ['acme'], graphs: ['invoice'] } } }
    expect(credentialFor(config, 'books', { tenant: 'acme', graph: 'invoice' }).url).toBe(books.url)
    for (const place of [
      { tenant: null, graph: 'invoice' },
      { tenant: 'acme', graph: 'chat' },
    ])
      expect(() => credentialFor(config, 'books', place)).toThrow('It has: none')
  })

  test.each([
    [{ url: 'https://*.example/login' }, 'without a * in its host'],
    [{ secrets: { pw: 'admin' } }, 'needs 8 characters'],
  ])('the config refuses %j', (change, message) => {
    const browser = { hosts: [], credentials: { books: { ...books, ...change } } }
    expect(() => resolveConfig({ browser }, readSettings({}))).toThrow(message)
  })

  test('a stored session opens only with the secrets that signed it in, and only the next version is stored', async () => {
    const storage = { table: sessionTable(), secret: 'shared' }
    const saved = (credentials) => new SavedSessions(storage, { credentials })
    const session = { version: 0, credentials: ['books'], usedBy: 'kept' }
    await saved({ books }).write('run', 'work', session)
    expect((await saved({ books, more: books }).read('run', 'work')).usedBy).toBe('kept')
    expect(await saved({ books: { secrets: { pw: 'another one' } } }).read('run', 'work')).toMatchObject({
      version: 1,
      usedBy: 'work',
    })
    await expect(saved({ books }).write('run', 'work', session)).rejects.toThrow('meanwhile')
  })
})

describe("a step's session", () => {
  const node = (id, after = [], step = { type: 'tool' }) => ({
    id,
    required: [],
    optional: [],
    branchedFrom: [],
    after,
    onError: [],
    ...step,
  })
  const each = { type: 'map', body: { type: 'graph', graph: 'item' } }
  const program = {
    root: 'root',
    graphs: {
      root: {
        nodes: [
          node('home'),
          node('left', ['home']),
          node('right', ['home'], { type: 'agent' }),
          node('join', ['left', 'right']),
          node('each', ['home'], each),
          node('last', ['each']),
        ],
      },
      item: { nodes: [node('open'), node('fill', ['open'])] },
    },
  }

  test.each([
    ['left', ['home', 'right'], ['home']],
    ['join', ['home', 'left'], ['left']],
    ['join', ['home', 'left', 'right'], ['left', 'right']],
    ['each[a].open', ['home', 'each[b].open'], ['home']],
    ['each[a].fill', ['home', 'each[a].open', 'each[b].open'], ['each[a].open']],
    ['last', ['home', 'each[a].open'], ['home']],
    ['right.item[x~1].open', ['home', 'right'], ['right']],
    ['right.item[x~1].fill', ['right', 'right.item[x~1].open'], ['right.item[x~1].open']],
  ])('of %s among %j is %j', (step, sessions, nearest) =>
    expect(nearestSessions(program, step, sessions)).toEqual(nearest),
  )

  test('is not shared with a step that can run at the same time', () => {
    const pairs = [
      ['left', 'right'],
      ['each[a].fill', 'each[b].fill'],
      ['join', 'home'],
      ['home', 'each[a].fill'],
    ]
    expect(pairs.map(([one, other]) => areParallel(program, one, other))).toEqual([true, true, false, false])
  })
})

test('a worker keeps to its cap, and closes the browsers of runs that have ended and idle ones', async () => {
  const open = new Set()
  const limits = { maxSessions: 2, idleMs: 60_000 }
  const launch = async () => {
    const tab = { isAlive: true, pause() {}, close: async () => open.delete(tab) }
    open.add(tab)
    return tab
  }
  const tabs = new Tabs(launch, limits)
  const done = latch()
  const counts = []
  const use = (runId) =>
    tabs.use(runId, 'work', new AbortController().signal, async (start) => {
      await start()
      counts.push(open.size)
      await done
    })
  const uses = ['a', 'b', 'c', 'd'].map(use)
  done.open()
  await Promise.all(uses)
  expect([counts.length, Math.max(...counts)]).toEqual([4, 2])
  await tabs.closeUnneeded(async () => new Set(['c']))
  expect(open.size).toBe(1)
  limits.idleMs = -1
  await tabs.closeUnneeded(async () => new Set(['c']))
  expect(open.size).toBe(0)
})

test('a worker without Chromium says what to do', async () => {
  await expect(launchChromium({}, { PATH: '' })).rejects.toThrow('Install it, or set browser.chromium')
})
