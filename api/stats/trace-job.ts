import { setTimeout as delay } from 'node:timers/promises'
import { readTraceSettings, type TraceSettings } from '../../config/trace-settings.js'
import { providerNameOf } from '../../core/models/vendor.js'
import { parseTraceparent, spansOf } from '../../core/stats/spans.js'
import { own } from '../../core/values/json.js'
import { findTracedRun, readTimedEvents, TRACE_TASK, type TraceExport } from '../../store/stats/summaries.js'
import type { ApiContext } from '../context.js'
import type { Tasks } from '../work/task.js'
import type { SendSpans, TracedSpan } from './otlp.js'

const BATCH = 20
const GATHER_MS = 100
const AFTER_FAILURE_MS = 30_000
const KEPT_MS = 86_400_000

async function spansFor({ database, config }: ApiContext, trace: TraceExport): Promise<TracedSpan[]> {
  const { runId: id, afterEvent, lastEvent } = trace
  const run = await findTracedRun(database, id)
  if (run === undefined) return []
  const { graph, version } = run
  const parent = parseTraceparent(run.traceparent)
  if (parent?.sampled === false) return []
  const events = (await readTimedEvents(database, [id])).get(id) ?? []
  const spans = spansOf(
    { id, graph, version, parent: parent?.spanId },
    events.filter(({ seq }) => seq > afterEvent && seq <= lastEvent),
    (name) => {
      const model = own(config.models, name)
      return model ? { provider: providerNameOf(model), model: model.model } : { model: name }
    },
  )
  const traceId = parent?.traceId ?? id.replaceAll('-', '')
  return spans.map((span) => ({ ...span, traceId }))
}

/** Traces that come due together leave in one request, and each job learns how that went. */
function batchSender(context: ApiContext, settings: TraceSettings): (trace: TraceExport) => Promise<void> {
  let send: SendSpans | undefined
  let gathering: { traces: TraceExport[]; sent: Promise<void> } | undefined
  const sendSoon = async (traces: TraceExport[]): Promise<void> => {
    await delay(GATHER_MS)
    gathering = undefined
    send ??= (await import('./otlp.js')).otlpSender(settings)
    const spans: TracedSpan[][] = []
    for (const trace of traces) spans.push(await spansFor(context, trace))
    await send(spans.flat())
  }
  return (trace) => {
    if (gathering === undefined) {
      const traces: TraceExport[] = []
      gathering = { traces, sent: sendSoon(traces) }
    }
    gathering.traces.push(trace)
    return gathering.sent
  }
}

export function traceTasks(context: ApiContext): Tasks {
  const settings = readTraceSettings(context.settings.env)
  if (settings === undefined) return {}
  const send = batchSender(context, settings)
  return {
    [TRACE_TASK]: {
      concurrency: BATCH,
      afterFailureMs: AFTER_FAILURE_MS,
      async run(trace: TraceExport) {
        if (Date.now() - Date.parse(trace.queuedAt) < KEPT_MS) await send(trace)
      },
    },
  }
}
