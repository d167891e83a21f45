// Submits one job and sees it and its fork through, as a patient client would, keeping all that the API told it.

import { setTimeout as delay } from 'node:timers/promises'

export const PATIENCE_MS = 240_000
export const LAST_CHANCE_MS = 90_000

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

  function decisionOn({ kind, tool, args, show, earlier }, { rejected, amount }, isFork) {
    if (kind === 'review') return { decision: rejected.includes(show) ? 'reject' : 'approve' }
    // A fork that cannot know whether its source's effect still stands is told that it does.
    if (kind === 'repeat') return { decision: 'respond' }
    if (kind === 'outcome') {
      if (world.happened(show.idempotencyKey)) return { decision: 'respond', value: 'done' }
      return Date.now() > Date.parse(show.mayActUntil) ? { decision: 'approve' } : undefined
    }
    // An agent that a fork runs again proposes its payment anew. The gate offers the earlier one, unless an edit made that differ.
    if (isFork && tool === 'pay' && earlier) return { decision: 'respond' }
    if (isFork && tool === 'pay' && args.amount !== amount) return { decision: 'respond', value: 'done' }
    const edited = tool !== 'mail' && args.amount !== amount ? { ...args, amount } : undefined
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

  async function answer(plan, record, isFork, patienceMs = PATIENCE_MS) {
    const note = (reply) => reply.status >= 400 && reply.status !== 409 && record.errors.push(reply.body)
    for (const giveUpAt = Date.now() + patienceMs; Date.now() < giveUpAt; await delay(300)) {
      const { body: run } = await ask('GET', `/v1/runs/${record.id}?wait=2`)
      await readEvents(record.id, record.events)
      record.ended = Boolean(run.endedAt)
      if (record.ended) break
      for (const approval of (await ask('GET', `/v1/approvals?status=pending&runId=${record.id}`)).body.data ?? []) {
        const decision = decisionOn(approval, plan, isFork)
        const reply = decision && (await ask('POST', `/v1/approvals/${approval.id}/decision`, decision))
        if (reply?.status === 200) record.decisions.push({ id: approval.id, ...decision })
        else if (reply) note(reply)
      }
    }
    return record
  }

  /** Starts a run with this request, and answers it until it has ended. */
  async function see(plan, path, body, onAccepted) {
    const accepted = await ask('POST', path, body, { 'idempotency-key': `${path}/${plan.job}` })
    if (accepted.status >= 400) throw new Error(`POST ${path} was refused: ${JSON.stringify(accepted.body)}`)
    const record = { id: accepted.body.id, decisions: [], events: [], errors: [], ended: false }
    onAccepted(record.id)
    return answer(plan, record, body.from !== undefined)
  }

  async function follow(plan, onAccepted) {
    const source = await see(plan, '/v1/runs', { graph: 'chaos', input: { job: plan.job } }, onAccepted)
    if (plan.forkFrom === undefined || !source.ended) return { plan, runs: [source] }
    const fork = { from: plan.forkFrom, effects: plan.forkEffects }
    return { plan, runs: [source, await see(plan, `/v1/runs/${source.id}/fork`, fork, onAccepted)] }
  }

  /** For when the faults have stopped. A run that they only kept from its end is not stuck. */
  async function settleAll(jobs) {
    const late = ({ plan, runs }) => runs.map((run, index) => run.ended || answer(plan, run, index > 0, LAST_CHANCE_MS))
    await Promise.all(jobs.flatMap(late))
  }

  /** What Belay says of a run when all is over. */
  async function lookBack({ id }) {
    const [run, approvals] = await Promise.all([ask('GET', `/v1/runs/${id}`), ask('GET', `/v1/approvals?runId=${id}`)])
    return { run: run.body, approvals: approvals.body.data, events: await readEvents(id, []) }
  }

  return { ask, follow, settleAll, lookBack }
}
