import {
  ApplicationFailure,
  CancellationScope,
  CancelledFailure,
  continueAsNew,
  defineSignal,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow'
import type { Activities, BeginInput, PauseState } from '../activities/types.js'
import type { Ending } from '../core/engine/outcome.js'
import { answeredIn } from '../core/engine/site.js'
import { STATE_VERSION } from '../core/engine/state.js'
import { isJsonObject, type Json } from '../core/values/json.js'
import { asFailureMessage } from '../core/values/text.js'
import { activityOptions, FIRST_HEARTBEAT_TIMEOUT_MS } from './activity-options.js'
import { seeToAftermath } from './aftermath.js'
import { Launcher } from './launcher.js'
import { Mailbox } from './mailbox.js'
import { DECISION_SIGNAL, PAUSE_SIGNAL, type StartInput, WAKE_SIGNAL } from './messages.js'
import { runPass } from './pass.js'
import { Runner } from './runner.js'

/** All that is carried over when the workflow continues as new. The rest is in the log. */
type Carried = { execution: string; signals: Mailbox['seen'] }

function begin(input: BeginInput): ReturnType<Activities['begin']> {
  return new Launcher().launch(
    'in passing',
    'begin',
    [input],
    activityOptions('load the run', FIRST_HEARTBEAT_TIMEOUT_MS),
  )
}

function close(ending: Ending, cancelRequested: boolean): Json {
  if (ending.status === 'succeeded') return ending.output
  if (ending.status === 'cancelled') {
    if (cancelRequested) throw new CancelledFailure('The run was cancelled')
    return { status: 'cancelled' }
  }
  const { code, layer, node } = ending.error
  const message = asFailureMessage(`${node ?? 'The run'}: ${ending.error.message}`)
  const failure = ApplicationFailure.nonRetryable(message, code, { code, layer, node })
  // Only the stack keeps an error's class on its way to the worker's log, and V8 takes none in a workflow.
  throw Object.assign(failure, { stack: failure.name })
}

/** The one interpreter for all graphs. */
export async function run({ runId }: StartInput, carried?: Carried): Promise<Json> {
  const mailbox = new Mailbox(carried?.signals)
  const outer = CancellationScope.current()
  const cancelled = (): boolean => outer.consideredCancelled
  let runner: Runner | undefined
  let pause: PauseState = { paused: false, version: 0 }
  let progressed = false

  // A signal's handler runs in the workflow's own scope, whose cancellation would reach the tasks that it starts.
  mailbox.onWake = (topic) => void CancellationScope.nonCancellable(async () => runner?.wake(topic))
  setHandler(defineSignal<[Json]>(DECISION_SIGNAL), (payload) => mailbox.takeDecision(payload))
  setHandler(defineSignal<[Json]>(WAKE_SIGNAL), (payload) => {
    if (isJsonObject(payload) && typeof payload.topic === 'string') mailbox.wake(payload.topic)
  })
  setHandler(defineSignal<[Json]>(PAUSE_SIGNAL), (payload) => {
    if (!isJsonObject(payload) || typeof payload.version !== 'number' || payload.version <= pause.version) return
    pause = { paused: payload.paused === true, version: payload.version }
    runner?.dispatcher.setPause(pause)
  })

  return CancellationScope.nonCancellable(async () => {
    for (let continuedFrom = carried?.execution; ; continuedFrom = undefined) {
      const { tick } = mailbox
      const opening = await begin({ runId, startedAs: workflowInfo().originalExecutionRunId, continuedFrom })
      if (opening.status === 'ended' && !opening.aftermath) return close(opening.ending, cancelled())
      const carry = (): Promise<never> =>
        continueAsNew<typeof run>({ runId }, { execution: opening.execution, signals: mailbox.seen })
      if (opening.status === 'ended') {
        await seeToAftermath(runId, opening, mailbox)
        if (workflowInfo().continueAsNewSuggested) return carry()
        continue
      }
      // Temporal compares the names of calls, not their content. This makes sure that it notices another release.
      if (opening.stateVersion !== STATE_VERSION)
        throw ApplicationFailure.nonRetryable('Another release began this workflow.')

      runner = new Runner(opening, mailbox)
      runner.append({ type: 'resumed', attempt: opening.attempt, paused: opening.pause.paused })
      runner.dispatcher.setPause(pause)
      // Temporal refuses to continue as new if a signal comes meanwhile, which leads to another pass. If that had to
      // make progress first, each call that ended would bring the next one's invitation at the same bad moment.
      runner.dispatcher.progressed ||= progressed
      const topics = [...runner.waits.byTopic.keys()]
      const signalled = topics.filter((topic) => mailbox.wokenSince(topic, tick))
      for (const topic of [...answeredIn(opening.inbox, topics), ...signalled]) runner.wake(topic)

      const result = await runPass(runner, cancelled)
      progressed = runner.dispatcher.progressed
      runner = undefined
      if (result.status === 'drained') return carry()
      if (result.status === 'diverted' || result.aftermath) continue
      // A reset to the very last task replays the recorded failure without calling anything. Only the run id
      // tells, and this is the one place where it may be compared: elsewhere it would break replay.
      const wasReset = result.execution !== workflowInfo().runId
      if (result.ending.status !== 'failed' || !wasReset) return close(result.ending, cancelled())
    }
  })
}
