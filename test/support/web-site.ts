import { once } from 'node:events'
import { createServer } from 'node:http'
import { buffer } from 'node:stream/consumers'

/**
 * A web server on loopback. `site.pages` maps `GET /path` to HTML, to `{ status, headers, body }`, or to a function of
 * the request and the response that gives one of those. `site.requests` holds all that it has been sent.
 */
export async function startSite() {
  const site = { pages: {}, requests: [], connections: 0 }
  const server = createServer(async (incoming, response) => {
    const { method, url, headers } = incoming
    const request = { line: `${method} ${url}`, headers, body: (await buffer(incoming)).toString('latin1') }
    site.requests.push(request)
    const page = site.pages[`${method} ${url.split('?')[0]}`] ?? { status: 404 }
    const given = typeof page === 'function' ? await page(request, response) : page
    if (response.destroyed) return
    const answer = typeof given === 'string' ? { body: given } : given
    response.writeHead(answer.status ?? 200, { 'content-type': 'text/html; charset=utf-8', ...answer.headers })
    response.end(answer.body)
  })
  server.on('connection', () => site.connections++)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const host = `127.0.0.1:${server.address().port}`
  return Object.assign(site, {
    host,
    url: `http://${host}`,
    lines: () => site.requests.map(({ line }) => line),
    reset: () => Object.assign(site, { pages: {}, requests: [], connections: 0 }),
    close: () => server.close().closeAllConnections(),
  })
}

export const redirect = (location, status = 302, headers = {}) => ({ status, headers: { location, ...headers } })
