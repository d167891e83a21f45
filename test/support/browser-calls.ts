// Calls the browser's tools as a worker would, without Temporal. A map stands in for Postgres.

import { createHash, randomUUID } from 'node:crypto'
import { Browser } from '../../harness/browser/browser.js'
import { browserTools } from '../../harness/browser/tools.js'
import { toolFiles } from '../../harness/documents/tool-files.js'

export function sessionTable() {
  const rows = new Map()
  return {
    rows,
    names: async (runId) => [...rows.keys()].flatMap((key) => (key.startsWith(runId) ? key.split(' ')[1] : [])),
    read: async (runId, name) => rows.get(`${runId} ${name}`),
    write: async (runId, name, row) =>
      (rows.get(`${runId} ${name}`)?.version ?? 0) === row.version - 1 && Boolean(rows.set(`${runId} ${name}`, row)),
  }
}

function fileStore() {
  const kept = new Map()
  const store = {
    get: async (id) => kept.get(id),
    async put(file) {
      const id = createHash('sha256').update(file.bytes).digest('hex')
      kept.set(id, file)
      return { id, name: file.name, type: file.type, size: file.bytes.length }
    },
  }
  return toolFiles(store, new AbortController().signal)
}

/** Gives `worker(changes)`. All workers share the stored sessions and files, and serve one step of one run. */
export function browserWorkers(config) {
  const storage = { table: sessionTable(), secret: 'of the installation' }
  const files = fileStore()
  const program = { root: 'books', graphs: { books: { name: 'books', nodes: [] } } }
  const place = { runId: randomUUID(), graph: 'books', tenant: null, program, step: 'work' }
  const browsers = []

  function worker(changes = {}) {
    const browser = new Browser({ ...config, ...changes }, { env: process.env, storage })
    browsers.push(browser)
    const tools = new Map(browserTools(browser).map((tool) => [tool.name.replace('browser_', ''), tool]))
    async function call(name, given = {}, more = {}) {
      const tool = tools.get(name)
      const args = tool.input.parse(given)
      const context = { files, place, idempotencyKey: randomUUID(), signal: new AbortController().signal, ...more }
      const cleared = more.cleared ?? (await tool.preparation?.describe(args, context))?.args
      return tool.run(args, { ...context, cleared })
    }
    return {
      browser,
      call,
      open: (url, more) => call('open', { url, ...more }),
      click: (role, name, more) => call('click', { target: { role, name }, ...more }),
      fill: (label, more) => call('fill', { target: { label }, ...more }),
      submit: ({ held }, more) => call('submit', { request: held[0].id, ...more }),
      describe: ({ held }) => browser.describe(held[0].id, { files, place }),
    }
  }
  return { worker, files, place, storage, close: () => Promise.all(browsers.map((browser) => browser.close())) }
}
