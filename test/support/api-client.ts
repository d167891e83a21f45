import { randomUUID } from 'node:crypto'
import { setTimeout as delay } from 'node:timers/promises'

/** Asks until the answer is truthy. The limit only keeps a broken test from hanging. */
export async function eventually(ask, limitMs = 90_000) {
  const deadline = Date.now() + limitMs
  // Asking less and less often leaves the processor to the work that is waited for.
  for (let pauseMs = 40; ; pauseMs = Math.min(1.5 * pauseMs, 200)) {
    const answer = await ask()
    if (answer) return answer
    if (Date.now() > deadline) throw new Error(`It never came true: ${ask}`)
    await delay(pauseMs)
  }
}

const hasEnded = (run) => ['succeeded', 'failed', 'cancelled'].includes(run.status)

/** Belay's HTTP API, as tests use it. It imports nothing of the product. */
export function apiClient(url, key, always = {}) {
  async function request(method, path, body, headers = {}) {
    const text = typeof body === 'string'
    const response = await fetch(url + path, {
      method,
      headers: {
        ...(body !== undefined && { 'content-type': text ? 'application/yaml' : 'application/json' }),
        ...(key && { authorization: `Bearer ${key}` }),
        ...always,
        ...headers,
      },
      body: text ? body : JSON.stringify(body),
    })
    const reply = await response.text()
    const isJson = /^application\/(problem\+)?json/.test(response.headers.get('content-type') ?? '')
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(reply) : reply }
  }

  async function call(method, path, body, headers) {
    const reply = await request(method, path, body, headers)
    if (reply.status >= 300)
      throw new Error(`${method} ${path} answered ${reply.status}: ${JSON.stringify(reply.body)}`)
    return reply.body
  }

  async function all(path) {
    const items = []
    for (let after = ''; ; ) {
      const { data, next } = await call('GET', path + after)
      items.push(...data)
      if (next === null) return items
      after = `${path.includes('?') ? '&' : '?'}after=${encodeURIComponent(next)}`
    }
  }

  const client = {
    url,
    request,
    all,
    get: (path) => call('GET', path),
    post: (path, body, headers) => call('POST', path, body, headers),
    /** `headers` go with every request. */
    as: (otherKey, headers) => apiClient(url, otherKey, headers),
    /** Saves YAML text or an object, and gives the graph's name. */
    async upload(graph, name = graph.name ?? `graph-${randomUUID().slice(0, 8)}`) {
      await call('PUT', `/v1/graphs/${name}`, graph)
      return name
    },
    /** Saves a graph and starts a run of it. Gives the run's id. */
    async start(graph, input = {}, more = {}) {
      return (await call('POST', '/v1/runs', { graph: await client.upload(graph), input, ...more })).id
    },
    /** The run once it has ended or is waiting. */
    settled: (id) => call('GET', `/v1/runs/${id}?wait=100`),
    // The server holds the answer while the run is at work, which costs less than asking again and again.
    ended: (id) => eventually(async () => [await client.get(`/v1/runs/${id}?wait=5`)].find(hasEnded)),
    until: (id, holds) => eventually(async () => [await client.get(`/v1/runs/${id}`)].find(holds)),
    run: async (graph, input, more) => client.settled(await client.start(graph, input, more)),
    approvals: (id) => all(`/v1/approvals?runId=${id}`),
    /** The run's pending approvals, once there are at least `count`. */
    pending: (id, count = 1) =>
      eventually(async () => {
        const approvals = await all(`/v1/approvals?status=pending&runId=${id}`)
        return approvals.length >= count && approvals
      }),
    decide: (approval, decision = 'approve', more = {}) =>
      call('POST', `/v1/approvals/${approval.id}/decision`, { decision, ...more }),
    /** Decides the run's next approval, and gives that approval. */
    async decideNext(id, decision, more) {
      const [approval] = await client.pending(id)
      await client.decide(approval, decision, more)
      return approval
    },
    async events(id, type) {
      return (await all(`/v1/runs/${id}/events`)).filter((event) => type === undefined || event.type === type)
    },
  }
  return client
}
