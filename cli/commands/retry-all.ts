import type { RetryFilter, RetryReport } from '../../sdk/client.js'
import { connect } from '../connect.js'
import { UsageError } from '../exit.js'
import { type RunFilterFlags, runFilterOf } from '../input/run-flags.js'
import type { Invocation } from '../invocation.js'
import { indent, localTime, table } from '../view/text.js'

type Flags = RunFilterFlags &
  Pick<RetryFilter, 'reason' | 'overrule'> & {
    since?: string
    until?: string
    dryRun?: boolean
  }

function describeReport({ retried, skipped }: RetryReport, dryRun: boolean): string {
  if (retried.length + skipped.length === 0) return 'No failed runs match.'
  const row = ({ id, graph, code, failedAt }: RetryReport['retried'][number]): string[] => [
    id,
    graph,
    code,
    localTime(failedAt),
  ]
  const section = (title: string, rows: string[][]): string[] =>
    rows.length === 0 ? [] : [`${title} ${rows.length}:\n${indent(table(rows))}`]
  return [
    ...section(dryRun ? 'Would retry' : 'Retried', retried.map(row)),
    ...section(
      dryRun ? 'Would skip' : 'Skipped',
      skipped.map((run) => [...row(run), run.message]),
    ),
  ].join('\n')
}

export async function retryAll(invocation: Invocation, flags: Flags): Promise<void> {
  const { graph, group, code, reason, overrule, since, until, dryRun = false } = flags
  if ((graph ?? group ?? code ?? reason ?? since) === undefined)
    throw new UsageError(
      'Say which runs to retry, with at least one of --graph, --group, --code, --reason and --since.',
    )
  const client = connect(invocation)
  const { terminal } = invocation
  const filter = { ...runFilterOf(flags), reason, overrule, failedAfter: since, failedBefore: until }
  const onProgress = ({ retried, failedBefore }: RetryReport): void =>
    terminal.note(`Retried ${retried.length} so far. If this is cut off, go on with --until ${failedBefore}`, 'dim')
  const report = await (dryRun ? client.forecastRetryAll(filter) : client.retryAll(filter, { onProgress }))
  terminal.result(report, describeReport(report, dryRun))
  if (report.skipped.some(({ cause }) => cause === 'rejected' || cause === 'undone'))
    terminal.note('--overrule also retries the runs that a person rejected or had undone.')
  if (dryRun && report.retried.length > 0)
    terminal.note(`To retry these and none that fail later, replace --dry-run with --until ${report.failedBefore}`)
}
