// Counters and histograms belong to one API process, and each run is counted by exactly one. Gauges come from Postgres.

import { Counter, Gauge, Histogram, Registry } from 'prom-client'
import { isDecision, type TimedEvent } from '../../core/stats/facts.js'
import { isJsonObject } from '../../core/values/json.js'
import type { Sql } from '../../store/database.js'
import { readBacklog } from '../../store/stats/backlog.js'
import type { EndedRun } from '../../store/stats/summaries.js'

const REQUEST_SECONDS = [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60]
const CALL_SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300]
const RUN_SECONDS = [0.25, 1, 5, 15, 60, 300, 900, 3600, 21_600, 86_400]

const TOOL_OUTCOMES = new Map([
  ['tool.called', 'ok'],
  ['tool.failed', 'failed'],
  ['tool.denied', 'denied'],
])

export class Metrics {
  readonly registry: Registry = new Registry()
  private readonly requests = this.histogram(
    'http_request_duration_seconds',
    'Requests to the API.',
    ['method', 'route', 'status'],
    REQUEST_SECONDS,
  )
  private readonly runs = this.counter('runs_total', 'Attempts of runs that ended.', ['graph', 'status'])
  private readonly failures = this.counter('run_failures_total', 'Why attempts failed.', ['graph', 'layer', 'code'])
  private readonly runTimes = this.histogram(
    'run_duration_seconds',
    'From submission or retry to the end.',
    ['graph'],
    RUN_SECONDS,
  )
  private readonly checks = this.counter('checks_total', 'Checks that were made.', ['graph', 'outcome'])
  private readonly decisions = this.counter('decisions_total', "People's votes and answers.", ['graph', 'decision'])
  private readonly modelCalls = this.histogram(
    'model_call_duration_seconds',
    'Tries of model calls.',
    ['model', 'outcome'],
    CALL_SECONDS,
  )
  private readonly tokens = this.counter('model_tokens_total', 'Tokens that models reported.', ['model', 'type'])
  private readonly cost = this.counter('model_cost_usd_total', 'Spend on models that have a price.', ['model'])
  private readonly toolCalls = this.histogram(
    'tool_call_duration_seconds',
    'Tries of tool calls.',
    ['tool', 'outcome'],
    CALL_SECONDS,
  )
  private readonly unfinished = this.gauge('runs_unfinished', 'Runs that have not ended.', ['graph', 'status'])
  private readonly approvals = this.gauge('approvals_pending', 'Approvals that wait for a person.')
  private readonly approvalAge = this.gauge('oldest_approval_age_seconds', 'How long the oldest of them has waited.')
  private readonly inLine = this.gauge('calls_in_line', 'Calls that wait for a limit or a budget.', ['limit', 'name'])
  private readonly commands = this.gauge('outbox_commands', 'Accepted commands that Temporal has yet to be given.')

  timeRequest(method: string, route: string, status: number, ms: number): void {
    this.requests.observe({ method, route, status }, ms / 1000)
  }

  /** Trials and proposals cost money like any run, so their model calls count. Nothing else of them does. */
  count({ graph, purpose, status, error }: EndedRun, events: TimedEvent[]): void {
    for (const event of events)
      if (event.type === 'model.called' || event.type === 'model.failed') this.countModel(event)
    if (purpose !== null) return
    this.runs.inc({ graph, status })
    this.runTimes.observe({ graph }, ((events.at(-1)?.at ?? 0) - (events[0]?.at ?? 0)) / 1000)
    if (error !== null) this.failures.inc({ graph, layer: error.layer, code: error.code })
    for (const event of events) {
      const { type, data } = event
      const outcome = TOOL_OUTCOMES.get(type)
      // A model can make up any number of names.
      const tool = data.reason === 'not_allowed' ? 'unknown' : String(data.tool ?? 'unknown')
      if (outcome !== undefined) this.toolCalls.observe({ tool, outcome }, Number(data.durationMs ?? 0) / 1000)
      else if (type.startsWith('check.')) this.checks.inc({ graph, outcome: type.slice('check.'.length) })
      else if (isDecision(event)) this.decisions.inc({ graph, decision: String(data.decision ?? 'unknown') })
    }
  }

  async render(sql: Sql): Promise<string> {
    const backlog = await readBacklog(sql)
    this.unfinished.reset()
    for (const { count, ...labels } of backlog.runs) this.unfinished.set(labels, count)
    this.approvals.set(backlog.approvals)
    this.approvalAge.set(backlog.oldestApprovalSeconds)
    this.inLine.reset()
    for (const { limit, name, count } of backlog.lines) this.inLine.set({ limit, name: name ?? '' }, count)
    this.commands.set(backlog.commands)
    return this.registry.metrics()
  }

  private countModel({ type, data }: TimedEvent): void {
    const model = String(data.model ?? 'unknown')
    const outcome = type === 'model.called' ? 'ok' : 'failed'
    this.modelCalls.observe({ model, outcome }, Number(data.durationMs ?? 0) / 1000)
    if (typeof data.costUsd === 'number') this.cost.inc({ model }, data.costUsd)
    if (!isJsonObject(data.usage)) return
    this.tokens.inc({ model, type: 'input' }, Number(data.usage.inputTokens))
    this.tokens.inc({ model, type: 'output' }, Number(data.usage.outputTokens))
  }

  private counter(name: string, help: string, labelNames: string[]): Counter {
    return new Counter({ name: `belay_${name}`, help, labelNames, registers: [this.registry] })
  }

  private gauge(name: string, help: string, labelNames: string[] = []): Gauge {
    return new Gauge({ name: `belay_${name}`, help, labelNames, registers: [this.registry] })
  }

  private histogram(name: string, help: string, labelNames: string[], buckets: number[]): Histogram {
    return new Histogram({ name: `belay_${name}`, help, labelNames, buckets, registers: [this.registry] })
  }
}
