// Evaluates what is too large or too costly for a workflow task, which Temporal gives only seconds.

import { setImmediate as nextTurn } from 'node:timers/promises'
import { LoadingCache } from '../core/collections/caches.js'
import { perform, VALUES } from '../core/computations/index.js'
import { planOf } from '../core/engine/program.js'
import { ExpressionError } from '../core/expression/evaluate.js'
import { validateInput } from '../core/schema/validate.js'
import { describeViolations } from '../core/schema/violations.js'
import type { Json } from '../core/values/json.js'
import { type Stored, weigh } from '../core/values/stored.js'
import { Values } from '../store/values.js'
import { enter } from './enter.js'
import type { Services } from './services.js'
import type { Computed, ComputeRequest, Envelope } from './types.js'

const CACHED_BYTES = 64 * 1024 * 1024

/** A map's items often read one large value. Computations change nothing, so they can share one copy of it. */
const loaded = new LoadingCache<unknown>(CACHED_BYTES, (value) => weigh(value, CACHED_BYTES))

export class SharedValues extends Values {
  protected override load(stored: Stored): Promise<unknown> {
    return loaded.get(`${stored.origin}/${stored.$stored}`, () => super.load(stored))
  }
}

let queue: Promise<unknown> = Promise.resolve()

/** One at a time, with a turn of the event loop between, so that heartbeats and other runs' calls get through. */
function oneAtATime<T>(work: () => T): Promise<T> {
  const done = queue.then(() => nextTurn()).then(work)
  queue = done.catch(() => {})
  return done
}

export async function compute(services: Services, { runId }: Envelope, request: ComputeRequest): Promise<Computed> {
  const values = new SharedValues(services.database, (await services.pinned.of(runId)).run.origin)
  if (request.name === 'store') return { result: await values.storeIfHeavy(request.args[0]) }
  const { name } = request
  const args = await values.unpack(request.args)
  try {
    const result = await oneAtATime(() => perform(name, args))
    return { result: name in VALUES ? await values.pack(result) : result }
  } catch (error) {
    if (error instanceof ExpressionError) return { problem: error.message }
    throw error
  }
}

/** A subgraph's input is checked here, as the workflow has no schema validator. */
export async function checkInput(
  services: Services,
  envelope: Envelope,
  graph: string,
  input: Json,
): Promise<{ problem?: string }> {
  await enter(services, envelope, async () => {})
  const { program } = await services.pinned.of(envelope.runId)
  const violations = validateInput(planOf(program, graph), input)
  return violations.length === 0 ? {} : { problem: describeViolations(violations) }
}
