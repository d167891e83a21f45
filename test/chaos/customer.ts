// Submits one job and sees it through, as a patient client would, keeping all that the API told it.

import { setTimeout as delay } from 'node:timers/promises'

const PATIENCE_MS = 240_000

export function customerOf({ apiUrls }, world, random) {
  /** Repeats a request, on either API, until it gets an answer that is not a 503. */
  async function ask(method, path, body, headers) {
    for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await delay(200)) {
      const init = {
        method,
        body: JSON.stringify(body),
        headers: { 'content-type': 'application/json', ...headers },
        signal: AbortSignal.timeout(20_000),
      }
      const reply = await fetch(apiUrls[Math.floor(random() * apiUrls.length)] + path, init)
        .then(async (response) => ({ status: response.status, body: await response.json() }))
        .catch(() => undefined)
      if (reply !== undefined && reply.status !== 503) return reply
    }
    throw new Error(`${method} ${path} was never answered`)
  }

  function decisionOn({ kind, tool, args, show }, job) {
    if (kind === 'review') return { decision: job % 2 === 0 && show === 'first draft' ? 'reject' : 'approve' }
    if (kind === 'outcome') {
      if (world.happened(show.idempotencyKey)) return { decision: 'respond', value: 'done' }
      return Date.now() > Date.parse(show.mayActUntil) ? { decision: 'approve' } : undefined
    }
    const edited = job % 3 === 0 && tool !== 'mail' ? { ...args, amount: 7 } : undefined
    world.agree(tool, edited ?? args)
    return edited ? { decision: 'edit', args: edited } : { decision: 'approve' }
  }

  async function readEvents(id, events) {
    for (let more = true; more; ) {
      const { body } = await ask('GET', `/v1/runs/${id}/events?after=${events.at(-1)?.seq ?? 0}`)
      events.push(...(body.data ?? []))
      more = Boolean(body.next)
    }
    return events
  }

  async function follow(job, onAccepted) {
    const { body: accepted } = await ask(
      'POST',
      '/v1/runs',
      { graph: 'chaos', input: { job } },
      { 'idempotency-key': `job-${job}` },
    )
    const record = { job, id: accepted.id, decisions: [], events: [], errors: [] }
    onAccepted(record.id)
    const note = (reply) => reply.status >= 400 && reply.status !== 409 && record.errors.push(reply.body)
    for (const giveUpAt = Date.now() + PATIENCE_MS; Date.now() < giveUpAt; await delay(300)) {
      const { body: run } = await ask('GET', `/v1/runs/${record.id}?wait=2`)
      await readEvents(record.id, record.events)
      if (run.endedAt) break
      for (const approval of (await ask('GET', `/v1/approvals?status=pending&runId=${record.id}`)).body.data ?? []) {
        const decision = decisionOn(approval, job)
        const reply = decision && (await ask('POST', `/v1/approvals/${approval.id}/decision`, decision))
        if (reply?.status === 200) record.decisions.push({ id: approval.id, ...decision })
        else if (reply) note(reply)
      }
    }
    return record
  }

  /** What Belay says of the job when all is over. */
  async function lookBack({ id }) {
    const [run, approvals] = await Promise.all([ask('GET', `/v1/runs/${id}`), ask('GET', `/v1/approvals?runId=${id}`)])
    return { run: run.body, approvals: approvals.body.data, events: await readEvents(id, []) }
  }

  return { ask, follow, lookBack }
}
