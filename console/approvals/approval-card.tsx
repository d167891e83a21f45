import { type ReactNode, useId, useRef, useState } from 'react'
import { useSWRConfig } from 'swr'
import { v1 } from '../../sdk/request-parts.js'
import { editorOf } from '../../sdk/wording.js'
import { FIXED, useGet } from '../data.js'
import { isObject, sameJson, textOf } from '../json.js'
import { href } from '../router.js'
import { useSession } from '../session.js'
import type { Approval, JsonObject, Run, RunDrawing } from '../types.js'
import { useClickGuard } from '../ui/click-guard.js'
import { FilesOfApproval } from '../ui/file.js'
import { Facts, Section } from '../ui/layout.js'
import { ScriptedBadge } from '../ui/scripted.js'
import { Notice } from '../ui/states.js'
import { Badge, RiskBadge, Status } from '../ui/status.js'
import { Text } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { ValueSection } from '../ui/value.js'
import { BrowserRequest, isBrowserRequest } from './browser-request.js'
import { ChangedArguments } from './changed-arguments.js'
import { Decide } from './decide.js'
import { Evidence, PassedRules } from './evidence.js'
import { FromNowhere, OriginList } from './origins.js'
import { PastCalls } from './past-calls.js'
import { COUNT_PATH, MINE } from './pending.js'
import { Votes } from './votes.js'
import { consequenceOf, endingOf, KIND_NAMES, reasonOf } from './wording.js'

function LostCall({ show: { idempotencyKey, mayActUntil } }: { show: JsonObject }): ReactNode {
  return (
    <Section title="To look it up">
      <Facts
        rows={[
          ['Its key', <code key="key">{textOf(idempotencyKey)}</code>],
          ['May act until', typeof mayActUntil === 'string' && new Date(mayActUntil).toLocaleString()],
        ]}
      />
    </Section>
  )
}

/** An escalation shows the whole state of its graph, which few who decide need to read. */
function Shown({ approval }: { approval: Approval }): ReactNode {
  const { kind, show } = approval
  if (kind === 'outcome' && isObject(show) && 'idempotencyKey' in show) return <LostCall show={show} />
  if (show === null || (isBrowserRequest(approval) && isObject(show))) return null
  if (kind !== 'escalation' || !isObject(show)) return <ValueSection title="Details" value={show} />
  // The question names the API's decisions. The buttons ask it in plain words.
  const { question, ...details } = show
  return (
    <details>
      <summary>What was tried, and the state of the run</summary>
      <ValueSection title="Details" value={details} />
    </details>
  )
}

/** A reply to a decision is newer than a list that was being read meanwhile. */
export function newer(listed: Approval, decided: Approval | undefined): Approval {
  return decided !== undefined && decided.decisions.length > listed.decisions.length ? decided : listed
}

type Props = { approval: Approval; inRun?: boolean; onDecided?(approval: Approval): void }

export function ApprovalCard({ approval: listed, inRun, onDecided }: Props): ReactNode {
  const session = useSession()
  const { mutate } = useSWRConfig()
  const [decided, setDecided] = useState<Approval>()
  const approval = newer(listed, decided)
  const { runId, graph, node, kind, status, risk, args, expiresAt, decisions, tenant, viewer } = approval
  const readable = session.may('read') || inRun
  const { data: run } = useGet<Run>(readable ? v1('runs', runId) : undefined)
  const { data: drawing } = useGet<RunDrawing>(readable ? v1('runs', runId, 'drawing') : undefined, {}, FIXED)
  const place = `${graph} › ${node}`
  const heading = useId()
  const card = useRef<HTMLElement>(null)
  // These are the arguments that the person has read: those that the card first showed, or their own edit.
  const [read, setRead] = useState(args)
  const overtaken = read !== null && !sameJson(read, args)
  const editor = editorOf(approval)
  useClickGuard(`${status} ${decisions.length} ${overtaken} ${viewer.obstacle} ${approval.progress.awaited}`)
  const onReply = (next: Approval, edited?: JsonObject): void => {
    if (edited) setRead(edited)
    setDecided(next)
    onDecided?.(next)
    card.current?.focus({ preventScroll: true })
    void mutate([COUNT_PATH, MINE])
  }
  const acknowledge = (): void => {
    setRead(args)
    card.current?.focus({ preventScroll: true })
  }

  return (
    <FilesOfApproval value={approval.id}>
      <article ref={card} className="card approval" aria-labelledby={heading} tabIndex={-1} data-item>
        <div className="padded stack">
          <header className="stack tight">
            <div className="row">
              <Badge tone={status === 'pending' ? 'warning' : 'neutral'}>{KIND_NAMES[kind]}</Badge>
              {risk && <RiskBadge risk={risk} />}
              {!inRun && <ScriptedBadge drawing={drawing} />}
            </div>
            <h2 id={heading}>
              <Text text={approval.title} first={300} />
            </h2>
            <p className="muted small">
              {!inRun && (
                <>
                  {readable ? <a href={href(['runs', runId], { node })}>{place}</a> : place}
                  <Text text={` · started by ${approval.submittedBy}${tenant === null ? '' : ` of ${tenant}`} · `} />
                </>
              )}
              asked <Time at={approval.createdAt} />
              {status === 'pending' && expiresAt && (
                <>
                  {' '}
                  · expires <Time at={expiresAt} />
                </>
              )}
            </p>
          </header>
          <Section title={status === 'pending' ? 'Why you are asked' : 'Why a person was asked'}>
            <p>
              <Text text={reasonOf(approval)} first={600} />
            </p>
          </Section>
          {editor !== undefined && (
            <Notice tone="info" title={`Edited by ${editor}`}>
              Go by the arguments below. The title and the details may tell of the call as it was first proposed.
            </Notice>
          )}
          <FromNowhere approval={approval} />
          {isBrowserRequest(approval) ? (
            <BrowserRequest approval={approval} />
          ) : (
            args && <ValueSection title={consequenceOf(approval)} value={args} />
          )}
          <OriginList approval={approval} />
          <PastCalls approval={approval} />
          <PassedRules approval={approval} />
          <Shown approval={approval} />
          {run && drawing && status === 'pending' && <Evidence run={run} drawing={drawing} path={node} />}
          <Votes approval={approval} />
        </div>
        <footer className="padded stack">
          {status !== 'pending' ? (
            <div className="row spread" role="status">
              <Status status={status} label={endingOf(approval)} />
              {readable && !inRun && <a href={href(['runs', runId])}>Follow the run</a>}
            </div>
          ) : viewer.may.length === 0 ? (
            <p className="muted">{viewer.why}</p>
          ) : (
            <>
              {overtaken && <ChangedArguments approval={approval} read={read} onRead={acknowledge} />}
              {/* It is only hidden, so that a comment which is half written is not lost. */}
              <div hidden={overtaken}>
                <Decide approval={approval} onReply={onReply} />
              </div>
            </>
          )}
        </footer>
      </article>
    </FilesOfApproval>
  )
}
