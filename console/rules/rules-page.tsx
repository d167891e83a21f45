import { type ReactNode, useState } from 'react'
import type { Backtest, BacktestRequest, StoppedCall } from '../../sdk/index.js'
import { joinBacktests, OUTCOME_NAMES, outcomesIn, summaryOf } from '../../sdk/wording.js'
import { useAction } from '../data.js'
import { briefOf } from '../format.js'
import { GraphFilter } from '../graphs/graph-filter.js'
import { href } from '../router.js'
import { useSession } from '../session.js'
import { Button } from '../ui/controls.js'
import { Figures, PageHeader } from '../ui/layout.js'
import { Notice } from '../ui/states.js'
import { type Column, Table } from '../ui/table.js'
import { Text } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { RuleForm } from './rule-form.js'

const COLUMNS: Column<StoppedCall>[] = [
  {
    title: 'Call',
    cell: ({ tool, args, reason, runId, graph, node }) => (
      <>
        <strong>{tool}</strong> <Text text={args === null ? '(long arguments)' : briefOf(args)} first={200} />
        <a className="clip small" href={href(['runs', runId], { node })}>{`${graph} › ${node}`}</a>
        {reason !== null && (
          <p className="muted small">
            <Text text={reason} first={200} />
          </p>
        )}
      </>
    ),
  },
  { title: 'Outcome', cell: ({ outcome }) => OUTCOME_NAMES[outcome] },
  { title: 'When', cell: ({ at }) => <Time at={at} />, wideOnly: true },
]

function Findings({ backtest }: { backtest: Backtest }): ReactNode {
  const { since, stopped, incomplete, next } = backtest
  return (
    <>
      <Notice tone="info" title={summaryOf(backtest)}>
        {since !== null && (
          <>
            The oldest was submitted <Time at={since} />. {next === null ? 'None is older.' : 'There are older ones.'}
          </>
        )}
      </Notice>
      {incomplete.length > 0 && (
        <Notice tone="warning" title="Not every call could be judged in these runs">
          <Text text={incomplete.join(', ')} first={300} />
        </Notice>
      )}
      <Figures
        figures={outcomesIn(backtest).map(({ name, calls, stopped }) => [name, `${stopped} of ${calls}`, 'stopped'])}
      />
      {stopped.length > 0 && <Table rows={stopped} columns={COLUMNS} keyOf={(row) => String(stopped.indexOf(row))} />}
    </>
  )
}

export function RulesPage(): ReactNode {
  const { client } = useSession()
  const [graph, setGraph] = useState<string>()
  const [tried, setTried] = useState<{ request: BacktestRequest; backtest: Backtest }>()
  const action = useAction()
  const look = (request: BacktestRequest, soFar?: Backtest): void =>
    action.run(async () => {
      if (soFar === undefined) setTried(undefined)
      const backtest = await client.tryRule({ ...request, after: soFar?.next ?? undefined })
      setTried({ request, backtest: soFar === undefined ? backtest : joinBacktests(soFar, backtest) })
    })
  return (
    <div className="page">
      <PageHeader title="Try a rule" actions={<GraphFilter value={graph} onChange={setGraph} />}>
        See which past calls a rule would have stopped. Nothing is changed or put in force.
      </PageHeader>
      <div className="card padded">
        <RuleForm
          graph={graph || undefined}
          action={action}
          onSubmit={(rule) => look({ rule, graph: graph || undefined })}
        />
      </div>
      {tried && <Findings backtest={tried.backtest} />}
      {tried?.backtest.next && (
        <div className="actions">
          <Button busy={action.busy} onClick={() => look(tried.request, tried.backtest)}>
            Look further back
          </Button>
        </div>
      )}
    </div>
  )
}
