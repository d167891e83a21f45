// Serves the made-up competitors in site/, for trying the example.

import { readFile } from 'node:fs/promises'
import { createServer } from 'node:http'

const server = createServer(async (request, response) => {
  const isPage = /^\/[\w-]+\.html$/.test(request.url)
  const page = isPage && (await readFile(new URL(`site${request.url}`, import.meta.url)).catch(() => undefined))
  response.writeHead(page ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' }).end(page || 'Not found')
})

server.listen(Number(process.argv[2] ?? 7780), '127.0.0.1', () => {
  console.log(`Listening at http://127.0.0.1:${server.address().port}`)
})
