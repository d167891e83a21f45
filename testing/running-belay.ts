import { setTimeout as sleep } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import { decide } from '../api/approvals/decide.js'
import type { RunningApi } from '../api/main.js'
import { type ApprovalView as Approval, Decision } from '../core/contract/approval.js'
import type { Config } from '../core/contract/config.js'
import { DURATION_HINT, parseDuration } from '../core/values/duration.js'
import type { Json } from '../core/values/json.js'
import { allPages, BelayClient, type ClientOptions, type Delegation } from '../sdk/client.js'
import type { TypedGraph } from '../sdk/graph/builder.js'
import { readClock, skipTime } from './clock/database-clock.js'
import { lookForRest, type Rest } from './clock/rest.js'
import { type keysForTest, voterFor } from './people.js'
import type { ModelRequest } from './scripted.js'
import type { Decide, RunOptions, TestBelay, TestDecision, TestRun } from './types.js'
import type { Witness } from './witness.js'

const LOOK_EVERY_MS = 15
/** A node that fails, escalates and is told to try again would otherwise go round for ever. */
const MOST_DECISIONS_AT_A_NODE = 100
/** As it was before any test could replace it. */
const { fetch } = globalThis

type Parts = { keys: ReturnType<typeof keysForTest>; witness: Witness; graphs: Config['graphs'] }
type Decider = { decide: Decide; asked: Set<string>; counts: Map<string, number> }

async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = []
  for await (const item of items) all.push(item)
  return all
}

/** It acts for people with a second key, so that its own runs do not show policies the roles which that needs. */
class TestClient extends BelayClient {
  readonly #delegate: BelayClient

  constructor(options: ClientOptions, delegateKey: ClientOptions['key']) {
    super(options)
    this.#delegate = new BelayClient({ ...options, key: delegateKey })
  }

  override actingFor(delegation: Delegation): BelayClient {
    return this.#delegate.actingFor(delegation)
  }
}

export class RunningBelay implements TestBelay {
  readonly url: string
  readonly client: BelayClient
  readonly requests: readonly ModelRequest[]
  readonly #api: RunningApi
  readonly #witness: Witness
  readonly #graphs: Config['graphs']
  readonly #deciders = new Map<string, Decider>()
  #closed: Promise<void> | undefined

  constructor(api: RunningApi, { keys, witness, graphs }: Parts) {
    this.url = api.url
    this.client = new TestClient({ url: api.url, key: keys.own.key, fetch }, keys.delegate.key)
    this.requests = witness.requests
    this.#api = api
    this.#witness = witness
    this.#graphs = graphs
  }

  async run(
    given: TypedGraph | string,
    input?: unknown,
    { decide, actingFor, ...more }: RunOptions = {},
  ): Promise<TestRun> {
    this.#requireOpen()
    const graph = typeof given === 'string' ? given : this.#nameOf(given)
    const client = actingFor === undefined ? this.client : this.client.actingFor(actingFor)
    return this.settle(await client.submit({ ...more, graph, input: input as Json }), { decide })
  }

  async settle({ id }: { id: string }, { decide }: Pick<RunOptions, 'decide'> = {}): Promise<TestRun> {
    if (decide) this.#deciders.set(id, { decide, asked: new Set(), counts: new Map() })
    else this.#deciders.delete(id)
    return this.#settled(id)
  }

  async #settled(id: string): Promise<TestRun> {
    await this.#untilRest(id)
    const [run, effects, approvals] = await Promise.all([
      this.client.getRun(id),
      collect(allPages((after) => this.client.listEffects(id, { after }))),
      this.#openApprovals(id),
    ])
    // What a retry asks is not what `decide` was written for.
    if (run.endedAt !== null) this.#deciders.delete(id)
    return { ...run, effects, approvals }
  }

  async decide(approval: Pick<Approval, 'id'> | undefined, decision: TestDecision): Promise<TestRun> {
    this.#requireOpen()
    if (approval === undefined) throw new TypeError('There is no approval to decide. Look at the status of the run.')
    const current = await this.client.getApproval(approval.id)
    await this.#vote(current, decision)
    return this.#settled(current.runId)
  }

  async advance(duration: string): Promise<void> {
    let leftMs = parseDuration(duration)
    if (leftMs === undefined) throw new TypeError(`Cannot advance by ${JSON.stringify(duration)}: ${DURATION_HINT}.`)
    const { database } = this.#api.context
    for (let rest = await this.#untilRest(); leftMs > 0; rest = await this.#untilRest()) {
      const stepMs = Math.min(leftMs, Math.max(1, rest.dueAt - (await readClock(database)).now))
      await skipTime(database, stepMs)
      leftMs -= stepMs
    }
  }

  close(): Promise<void> {
    this.#closed ??= this.#witness.throwFault(this.#api.context.database).finally(this.#api.stop)
    return this.#closed
  }

  #requireOpen(): void {
    if (this.#closed) throw new Error('This Belay has been closed.')
  }

  /** Another graph of the same name would otherwise be tested in its place. */
  #nameOf({ name, definition }: TypedGraph): string {
    const known = this.#graphs.some(
      (graph) => typeof graph !== 'string' && isDeepStrictEqual(graph.definition, definition),
    )
    if (known) return name
    throw new Error(
      `This graph "${name}" is not one of the config's. List it in the \`graphs\` that testBelay() is given.`,
    )
  }

  #openApprovals(runId: string | undefined): Promise<Approval[]> {
    return collect(allPages((after) => this.client.listApprovals({ runId, status: 'pending', after })))
  }

  /** For one run, or for all. */
  async #untilRest(runId?: string): Promise<Rest> {
    const { context } = this.#api
    for (; ; await sleep(LOOK_EVERY_MS)) {
      this.#requireOpen()
      const rest = await lookForRest(context, runId)
      if (rest === undefined) continue
      await this.#witness.throwFault(context.database)
      if (!(await this.#decideNext(runId))) return rest
    }
  }

  /** One vote at a time, as each may close other approvals. Says whether there was one. */
  async #decideNext(runId: string | undefined): Promise<boolean> {
    for (const approval of this.#deciders.size === 0 ? [] : await this.#openApprovals(runId)) {
      const decider = this.#deciders.get(approval.runId)
      const question = JSON.stringify([approval.id, approval.decisions.length, approval.approvers])
      if (decider === undefined || decider.asked.has(question)) continue
      decider.asked.add(question)
      const decision = await decider.decide(approval)
      if (decision === undefined) continue
      const count = (decider.counts.get(approval.node) ?? 0) + 1
      if (count > MOST_DECISIONS_AT_A_NODE)
        throw new Error(`${approval.node} keeps asking after ${MOST_DECISIONS_AT_A_NODE} decisions: ${approval.reason}`)
      decider.counts.set(approval.node, count)
      await this.#vote(approval, decision)
      return true
    }
    return false
  }

  async #vote(approval: Approval, given: TestDecision): Promise<void> {
    const { context } = this.#api
    const { by, roles, tenant, ...written } = given
    // The voter has just seen these arguments, which a vote has to show once someone has edited them.
    const wasEdited = approval.decisions.some(({ decision }) => decision === 'edit')
    const seen = wasEdited && { [written.decision === 'edit' ? 'seen' : 'args']: approval.args }
    const parsed = Decision.safeParse({ ...seen, ...written })
    if (!parsed.success) {
      const problems = parsed.error.issues.map(({ path, message }) => [...path, message].join(': ')).join('; ')
      throw new TypeError(`${JSON.stringify(given)} is no decision, such as { decision: 'approve' }. ${problems}`)
    }
    const voter = voterFor(context.config, approval, given)
    await decide(context, voter, { approvalId: approval.id, decision: parsed.data, via: 'api' })
  }
}
