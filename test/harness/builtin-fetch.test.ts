import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { isAddressAllowed, isHostAllowed } from '../../harness/builtin/checked-http.js'
import { fetchTool } from '../../harness/builtin/fetch-tool.js'
import { makeWord } from '../support/documents.js'
import { refusal, toolFailure } from './workspace-support.js'

/** Every name resolves to this one server. */
async function site(respond, config = {}) {
  const requests = []
  const server = createServer((request, response) => {
    requests.push(request.url)
    respond(response, request, port)
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address()
  const hosts = [`docs.test:${port}`, `127.0.0.1:${port}`]
  const tool = fetchTool({ hosts, privateAddresses: ['127.0.0.1'], ...config }, async () => ['127.0.0.1'])
  const get = (host = 'docs.test') =>
    tool.run(
      { url: `http://${host}:${port}/` },
      {
        signal: new AbortController().signal,
        files: { put: async ({ name, bytes }) => ({ name, size: bytes.length }) },
      },
    )
  return { get, requests }
}

test('follows a redirect and decodes the text', async () => {
  const { get } = await site((response, { url }) =>
    url === '/'
      ? response.writeHead(302, { location: '/page' }).end()
      : response.writeHead(404, { 'content-type': 'text/plain; charset=latin1' }).end(Buffer.from('café', 'latin1')),
  )
  expect(await get()).toMatchObject({
    url: expect.stringMatching(/\/page$/),
    status: 404,
    body: 'café',
    truncated: false,
  })
})

test('a host off the list is never asked, directly or by redirect', async () => {
  const { get, requests } = await site((response, _request, port) =>
    response.writeHead(302, { location: `http://other.test:${port}/second` }).end(),
  )
  await expect(get('other.test')).rejects.toMatchObject(refusal(/Allowed: docs\.test/))
  await expect(get()).rejects.toMatchObject(refusal(/redirects to .*other\.test/))
  expect(requests).toEqual(['/'])
})

test('a private address is refused unless listed, by name or as a literal', async () => {
  const { get, requests } = await site((response) => response.end(), { privateAddresses: [] })
  for (const host of ['docs.test', '127.0.0.1', '0x7f.1']) {
    await expect(get(host)).rejects.toMatchObject(refusal(/private address/))
  }
  expect(requests).toEqual([])
})

test('the size limit holds after decompression', async () => {
  const packed = gzipSync('a'.repeat(5e6))
  const { get } = await site((response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(packed), {
    maxBytes: 5,
  })
  expect(await get()).toMatchObject({ body: 'aaaaa', truncated: true })
})

test('a stalled body, a redirect loop and binary data end in errors', async () => {
  const stalled = await site((response) => response.write('a'), { timeout: '200ms' })
  await expect(stalled.get()).rejects.toThrow(/more than 0.2 s/)
  const looping = await site((response) => response.writeHead(302, { location: '/' }).end())
  await expect(looping.get()).rejects.toMatchObject(toolFailure(/redirects more than 5/))
  const binary = await site((response) => response.end(Buffer.alloc(4)))
  await expect(binary.get()).rejects.toMatchObject(toolFailure(/not text/))
})

test('a document comes whole, as a file, whatever type it is served as', async () => {
  const { bytes } = makeWord(['Terms'], { image: createHash('shake256', { outputLength: 2 ** 21 }).digest() })
  const headers = { 'content-type': 'text/html', 'content-disposition': 'attachment; filename="../a; b.docx"' }
  const respond = (response) => response.writeHead(200, headers).end(bytes)
  const file = { name: 'a; b.docx', size: bytes.length }
  expect(await (await site(respond)).get()).toMatchObject({ body: '', truncated: false, file })
  const limited = await site(respond, { maxBytes: 1000 })
  await expect(limited.get()).rejects.toMatchObject(toolFailure(/larger than the limit of 1000 bytes/))
})

test.each([
  ['https://Example.com./a', 'example.com', true],
  ['https://a.b.example.com', '*.example.com', true],
  ['https://bücher.test', 'bücher.test', true],
  ['https://example.com', '*.example.com', false],
  ['https://notexample.com', '*.example.com', false],
  ['https://example.com.other.test', 'example.com', false],
  ['https://example.com:8443', 'example.com', false],
  ['https://example.com:8443', '*', false],
])('%s against the entry %s: %s', (url, entry, allowed) => {
  expect(isHostAllowed(new URL(url), [entry])).toBe(allowed)
})

test('only public and listed addresses pass', () => {
  const special = '0.0.0.0 10.1.2.3 100.64.0.1 169.254.1.1 172.16.0.1 192.168.0.1 224.0.0.1 :: ::1 fe80::1 fd00::1'
  const disguised = '::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1'
  expect(`${special} ${disguised}`.split(' ').filter((address) => isAddressAllowed(address, []))).toEqual([])
  for (const address of ['93.184.216.34', '2606:2800::1', '10.1.2.3', '::ffff:10.1.0.1', 'fd00::1']) {
    expect(isAddressAllowed(address, ['10.1.0.0/16', 'fd00::1'])).toBe(true)
  }
  expect(isAddressAllowed('10.2.0.1', ['10.1.0.0/16', 'fd00::/8'])).toBe(false)
})

const CYRILLIC = Buffer.from([0xcf, 0xf0, 0xe8, 0xe2, 0xe5, 0xf2])
const META = '<meta charset=windows-1251>'

test.each([
  ['its meta tag', 'text/html', Buffer.concat([Buffer.from(META), CYRILLIC]), `${META}Привет`],
  ['its header before its meta tag', 'text/html; charset=utf-8', `${META}Привет`, `${META}Привет`],
  ['its byte order mark', 'text/csv', Buffer.from('\uFEFFПривет', 'utf16le'), 'Привет'],
  ['UTF-8 by default', 'text/html', 'Привет', 'Привет'],
  [
    'no tag that JSON quotes',
    'application/json',
    `["${META}é",7312640981234567891]`,
    `["${META}é",7312640981234567891]`,
  ],
])('a page is decoded by %s', async (_name, type, bytes, body) => {
  const { get } = await site((response) => response.writeHead(200, { 'content-type': type }).end(bytes))
  expect((await get()).body).toBe(body)
})

test.each([
  [204, {}],
  [404, { 'content-length': '0' }],
])('an answer with the status %i and no body may still name an encoding', async (status, headers) => {
  const { get } = await site((response) => response.writeHead(status, { ...headers, 'content-encoding': 'gzip' }).end())
  expect(await get()).toMatchObject({ status, body: '' })
})

test.each([
  [`attachment; filename="${Buffer.from('März.docx').toString('latin1')}"`, 'März.docx'],
  ["attachment; filename=a.docx; filename*=UTF-8''M%C3%A4rz.docx", 'März.docx'],
])('the header %s names the file %s', async (disposition, name) => {
  const { bytes } = makeWord(['Terms'])
  const { get } = await site((response) => response.writeHead(200, { 'content-disposition': disposition }).end(bytes))
  expect((await get()).file.name).toBe(name)
})
