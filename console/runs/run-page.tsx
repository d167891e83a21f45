import { ChevronRight } from 'lucide-react'
import { Fragment, type ReactNode } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { describeLine, describeModelWait } from '../../sdk/wording.js'
import { FIXED, useFollowing, useGet } from '../data.js'
import { RunEffects } from '../effects/run-effects.js'
import { count, elapsed, failureTitle, plural, usd } from '../format.js'
import { RunCalls } from '../requests/run-calls.js'
import { href, type Query } from '../router.js'
import { useSession } from '../session.js'
import type { Approval, Page, Run, RunDrawing } from '../types.js'
import { Tabs } from '../ui/controls.js'
import { PageHeader } from '../ui/layout.js'
import { ScriptedBadge } from '../ui/scripted.js'
import { ErrorNotice, Loaded, Notice } from '../ui/states.js'
import { Status } from '../ui/status.js'
import { Text } from '../ui/text.js'
import { Time, useNow } from '../ui/time.js'
import { AwaitedEvents } from './awaited-events.js'
import { AllEvents } from './event-list.js'
import { type RunView, useLiveRun } from './live-run.js'
import { NodePanel } from './node-panel.js'
import { type Instance, locate } from './paths.js'
import { RunActions } from './run-actions.js'
import { RunDiagram } from './run-diagram.js'
import { PurposeNotice, RunMarks } from './run-marks.js'
import { RunPanel } from './run-panel.js'
import { Timeline } from './timeline.js'

const VIEWS: [string, string][] = [
  ['graph', 'Graph'],
  ['timeline', 'Timeline'],
  ['calls', 'Model calls'],
  ['effects', 'Effects'],
  ['events', 'Events'],
]

function Summary({ run }: { run: Run }): ReactNode {
  const now = useNow(run.endedAt === null ? 1000 : undefined)
  const { costUsd, inputTokens, outputTokens } = run.usage
  const figures = [
    run.startedAt && elapsed(run, now),
    costUsd === null ? 'cost unknown' : usd(costUsd),
    inputTokens !== null && outputTokens !== null && `${count(inputTokens + outputTokens)}\u00a0tokens`,
    run.attempt > 1 && `attempt ${run.attempt}`,
  ]
  return (
    <>
      Started <Time at={run.createdAt} /> by {run.submittedBy}
      {run.tenant !== null && ` of ${run.tenant}`} · {figures.filter(Boolean).join(' · ')}
    </>
  )
}

function Waiting({
  view: { run, log },
  path,
  link,
}: {
  view: RunView
  path: string
  link(node: string): string
}): ReactNode {
  const { client } = useSession()
  const ended = run.endedAt !== null
  const revision = `${run.updatedAt} ${ended ? log.lastSeq : ''}`
  const { data } = useFollowing<Page<Approval>>(['waiting', run.id], revision, () =>
    client.listApprovals({ runId: run.id, status: 'pending', limit: 2 }),
  )
  const [first, second] = data?.data ?? []
  if (first === undefined) return null
  if (second === undefined && first.node === path) return null
  const action = (
    <a className="button primary" href={second ? href(['approvals'], { runId: run.id }) : link(first.node)}>
      Review
    </a>
  )
  return (
    <Notice
      tone="warning"
      title={second ? 'Several decisions are waiting' : `${first.node} is waiting for a person`}
      action={action}
    />
  )
}

function CallWaits({ run }: { run: Run }): ReactNode {
  const outages = run.waitingFor.map((wait) => (
    <Notice key={`${wait.model} ${wait.reason}`} tone="warning" title={`Waiting for ${describeModelWait(wait)}`}>
      {plural(wait.calls, 'call')} will go on when it answers, or fail at {new Date(wait.until).toLocaleString()}.
    </Notice>
  ))
  const lines = run.inLine.map((wait) => (
    <Notice key={`${wait.limit}:${wait.name}`} tone="info" title={`In line for ${describeLine(wait)}`}>
      {plural(wait.calls, 'call')} will go on when there is room.
    </Notice>
  ))
  return [...outages, ...lines]
}

function Breadcrumbs({ breadcrumbs, link }: { breadcrumbs: Instance[]; link(node: string): string }): ReactNode {
  if (breadcrumbs.length < 2) return null
  return (
    <nav className="row tight breadcrumbs" aria-label="Subgraphs">
      {breadcrumbs.map(({ path, drawing }, index) => (
        <Fragment key={path}>
          {index > 0 && <ChevronRight size={14} />}
          <a href={link(path)}>
            {path === '' ? drawing.name : path.slice(breadcrumbs[index - 1]?.path.length).replace(/^\./, '')}
          </a>
        </Fragment>
      ))}
    </nav>
  )
}

function Body({ view, query }: { view: RunView; query: Query }): ReactNode {
  const { run, drawing } = view
  const { node: path = '', view: shown = 'graph' } = query
  const link = (node: string): string => href(['runs', run.id], { ...query, node })
  const { breadcrumbs, step, nodeId } = locate(drawing, path)
  const instance = breadcrumbs.at(-1) ?? { path: '', drawing }
  const { error } = run
  return (
    <>
      {error && (
        <Notice
          tone="bad"
          title={failureTitle(error)}
          action={
            error.node !== null &&
            error.node !== path && (
              <a className="button" href={link(error.node)}>
                <span className="clip">Open {error.node}</span>
              </a>
            )
          }
        >
          <Text text={error.message} first={400} />
        </Notice>
      )}
      <PurposeNotice run={run} />
      <CallWaits run={run} />
      <Waiting view={view} path={path} link={link} />
      <AwaitedEvents view={view} selected={path} />
      <div className="run-body">
        <section className="card stage">
          <header className="row spread">
            <Tabs
              label="Views"
              current={shown}
              tabs={VIEWS}
              link={(name) => href(['runs', run.id], { ...query, view: name, call: undefined })}
            />
            <Breadcrumbs breadcrumbs={breadcrumbs} link={link} />
          </header>
          {shown === 'timeline' ? (
            <Timeline view={view} instance={instance} selected={nodeId} link={link} />
          ) : shown === 'calls' ? (
            <RunCalls view={view} query={query} />
          ) : shown === 'effects' ? (
            <RunEffects view={view} />
          ) : shown === 'events' ? (
            <AllEvents view={view} link={link} />
          ) : (
            <RunDiagram view={view} instance={instance} selected={nodeId} link={link} />
          )}
        </section>
        {path === '' ? (
          <RunPanel view={view} />
        ) : (
          <NodePanel key={path} view={view} path={path} step={step} link={link} />
        )}
      </div>
    </>
  )
}

export function RunPage({ id, query }: { id: string; query: Query }): ReactNode {
  const { reading, log, streamError } = useLiveRun(id)
  const pinned = useGet<RunDrawing>(v1('runs', id, 'drawing'), {}, FIXED)
  const { data: run } = reading
  const { data: drawing } = pinned
  const badges = run && (
    <>
      <span role="status" aria-label="Run status">
        <Status status={run.status} />
      </span>
      <RunMarks run={run} />
      {run.undoing && <Status status="running" label="Undoing" />}
      <ScriptedBadge drawing={drawing} />
    </>
  )
  const actions = run && (
    <RunActions run={run} revision={log.lastSeq} selected={query.node} onChanged={(next) => reading.mutate(next)} />
  )
  return (
    <div className="page full">
      <PageHeader title={run?.graph.name ?? 'Run'} parent={['runs', 'Runs']} badges={badges} actions={actions}>
        {run && <Summary run={run} />}
      </PageHeader>
      <ErrorNotice error={streamError} retry={() => location.reload()} />
      <Loaded from={reading}>
        {(loaded) => (
          <Loaded from={pinned}>{(drawn) => <Body view={{ run: loaded, log, drawing: drawn }} query={query} />}</Loaded>
        )}
      </Loaded>
    </div>
  )
}
