// Says when a graph's own semantics let timing decide its result, so that two histories of it need not agree.
//
// Mostly they do not. Patient people answer one question at a time, when nothing else can move, and in a fixed order.
// So even a send-back that supersedes a gate comes out the same in every history, and is compared.

import { childrenOf } from '../../core/engine/tree.js'

const stepsIn = (state) => [state, ...Object.values(state.children ?? {}).flatMap(stepsIn)]
const isWaiting = ({ waits }) => Object.keys(waits ?? {}).length > 0

/** Notes in `facts` what in the log could have gone another way. */
export function watchForRaces(facts) {
  return {
    before({ entry, cursor, state }) {
      const isRetry = entry.type === 'resumed' && entry.attempt > state.attempt && state.root.outcome === undefined
      if (isRetry && stepsIn(state.root).some(({ outcome }) => outcome?.status === 'failed')) facts.retriedEarly = true
      if (entry.type === 'interrupted') facts.overtookWait = true
      if (entry.type === 'timedOut' && childrenOf(cursor).length + (cursor.step.type === 'agent') > 0)
        facts.cutShort = true
    },
    after({ cursor, state, reports }) {
      if (reports.some(({ event }) => event?.type === 'node.sent_back') && stepsIn(state.root).some(isWaiting))
        facts.overtookWait = true
      if (cursor?.role !== 'item') return
      const { step, state: map } = cursor.parent
      const { failures, ids } = map.instance
      if (failures > step.tolerate && step.concurrency > 1 && ids.length > step.concurrency) facts.stoppedMap = true
    },
  }
}

/** Why the two histories cannot be compared, if they cannot. */
export function raceBetween(undisturbed, disturbed) {
  const either = (test) => test(undisturbed) || test(disturbed)
  const { job, trouble, runs } = disturbed
  if (disturbed.forkedLive) return 'a fork and its source changed the same things at once'
  if (disturbed.struck.some((kind) => kind === 'cancellation' || kind === 'undoRequest'))
    return 'a run was cancelled or undone at a drawn moment'
  if (disturbed.struck.includes('termination') && job.graphs.some(({ undo }) => undo?.includes('failure')))
    return 'a termination had effects undone'
  const cancelled = (history) => history.rows('events').filter(({ type }) => type === 'tool.cancelled').length
  if (disturbed.struck.includes('termination') && cancelled(disturbed) > cancelled(undisturbed))
    return 'a termination had a pending call cancelled'
  if (runs.some((run) => disturbed.retriesOf(run) > job.retries)) return 'a reset gave a failed run one more attempt'
  const undone = ({ undoRequests }) => String(undoRequests.map(({ runId, attempt }) => [runId, attempt]))
  if (disturbed.struck.includes('reset') && undone(disturbed) !== undone(undisturbed))
    return 'a reset retried a run before it could be undone'
  if (disturbed.facts.retriedEarly) return 'the retry after a termination also renewed a node that had failed'
  if (either(({ facts }) => facts.stoppedMap)) return 'a failing map stopped with some of its items not started'
  if (trouble.hasty && job.forks.some((fork) => 'afterAnswers' in fork)) return 'an answer raced with a cancellation'
  if (!either(({ facts }) => facts.overtookWait || facts.cutShort)) return undefined
  if (trouble.hasty) return 'an answer raced with a send-back, a failure or a timeout'
  if (either(({ timeRanOut }) => timeRanOut)) return 'a timer raced with a send-back, a failure or a timeout'
  const askedOutcome = (history) => history.rows('approvals').some(({ kind }) => kind === 'outcome')
  return either(askedOutcome) ? 'a question about an effect raced with a send-back or a failure' : undefined
}
