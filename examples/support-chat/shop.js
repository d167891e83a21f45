// The shop's own server. It signs customers in, and passes their chat on to Belay with its key and their id.

import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, request as forward } from 'node:http'
import { pipeline } from 'node:stream'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { build } from 'esbuild'

const CUSTOMERS = ['customer-1', 'customer-2']
const page = (body) => `<!doctype html><html lang="en"><meta charset="utf-8"><title>Support</title>
<meta name="viewport" content="width=device-width"><style>
body { font: 16px/1.5 system-ui; max-width: 36rem; margin: 2rem auto; padding: 0 1rem }
article { margin: .5rem 0; padding: .1rem .8rem; border-radius: .5rem; background: #f1f1f1; white-space: pre-wrap }
article.user { margin-left: 20%; background: #dcebff }
</style>${body}`
// A real shop asks for a password here.
const SIGN_IN = page(
  `<form method="post">${CUSTOMERS.map((id) => `<button name="customer" value="${id}">Sign in as ${id}</button>`).join(' ')}</form>`,
)
const CHAT = page('<main></main><script type="module" src="/page.js"></script>')

function passOn(request, response, { belayUrl, key }, customer) {
  // None of the browser's own headers go along, so it cannot say that it is someone else.
  const headers = { authorization: `Bearer ${key}`, 'belay-user': customer, 'content-type': 'application/json' }
  const upstream = forward(belayUrl + request.url, { method: request.method, headers }, (answer) =>
    pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
  )
  upstream.on('error', () => response.destroy())
  response.on('close', () => upstream.destroy())
  request.pipe(upstream)
}

export async function startShop({ port, ...belay }) {
  const entry = fileURLToPath(new URL('page.jsx', import.meta.url))
  const bundle = await build({ entryPoints: [entry], bundle: true, minify: true, jsx: 'automatic', write: false })
  const sessions = new Map()
  const server = createServer(async (request, response) => {
    const send = (type, body) => response.writeHead(200, { 'content-type': type }).end(body)
    const customer = sessions.get(/\bshop_session=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1])
    if (request.url === '/page.js') return send('text/javascript', bundle.outputFiles[0].text)
    if (request.url.startsWith('/v1/'))
      return customer ? passOn(request, response, belay, customer) : response.writeHead(401).end()
    if (request.method !== 'POST') return send('text/html', customer ? CHAT : SIGN_IN)

    const [session, chosen] = [randomUUID(), new URLSearchParams(await text(request).catch(() => '')).get('customer')]
    if (CUSTOMERS.includes(chosen)) sessions.set(session, chosen)
    response.writeHead(303, { location: '/', 'set-cookie': `shop_session=${session}; HttpOnly; SameSite=Strict` }).end()
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  return server
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { BELAY_URL: belayUrl = 'http://127.0.0.1:7700', SHOP_KEY: key } = process.env
  if (!key) throw new Error('Set SHOP_KEY to the same key that Belay was started with.')
  await startShop({ port: 7800, belayUrl, key })
  console.log('The shop is at http://127.0.0.1:7800')
}
