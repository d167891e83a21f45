import { type ReactNode, useState } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { describeRevision, whereKept } from '../../sdk/wording.js'
import { useList, useRefresh } from '../data.js'
import { VersionEvalForm } from '../evals/version-eval-form.js'
import { capitalised, shortVersion } from '../format.js'
import { go, href, type Query } from '../router.js'
import { isOperator, useSession } from '../session.js'
import type { Graph, GraphRevision } from '../types.js'
import { Button, Select } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Loaded, More } from '../ui/states.js'
import { Badge } from '../ui/status.js'
import { Time } from '../ui/time.js'
import { SavedDiff } from './diff.js'
import { ForgetFileButton, type GraphProps, RestoreButton } from './graph-actions.js'

/** A row of the history: a revision, or the text of the graph's file. `id` names its text to the server. */
type Entry = { id: string; title: string; note: ReactNode; version?: string; isLive: boolean; hasText: boolean }

function entriesOf({ live, file }: Graph, revisions: GraphRevision[]): Entry[] {
  const entries = revisions.map((each): Entry => {
    const note = (
      <>
        {capitalised(describeRevision(each))} · <Time at={each.at} />
      </>
    )
    const hasText = each.action === 'saved' || each.action === 'restored'
    const [id, isLive] = [String(each.revision), each.revision === live.revision]
    return { id, title: `Revision ${id}`, note, version: each.version, isLive, hasText }
  })
  if (file === null || file.state === 'live') return entries
  return [
    { id: 'file', title: 'Its file', note: `Not live. It is ${whereKept(file)}`, isLive: false, hasText: true },
    ...entries,
  ]
}

function EvalButton({ graph, version, against }: { graph: Graph; version: string; against: string }): ReactNode {
  const [starting, setStarting] = useState(false)
  if (!isOperator(useSession()) || graph.archived) return null
  const label = `Eval against ${against === graph.live.version ? 'live' : shortVersion(against)}`
  return (
    <>
      <Button onClick={() => setStarting(true)}>{label}</Button>
      {starting && (
        <Dialog
          title={`Eval ${shortVersion(version)} against ${shortVersion(against)}`}
          onClose={() => setStarting(false)}
        >
          <VersionEvalForm graph={graph.name} version={version} against={against} />
        </Dialog>
      )}
    </>
  )
}

function Comparison({
  entry,
  entries,
  query,
  ...props
}: GraphProps & { entry: Entry; entries: Entry[]; query: Query }): ReactNode {
  const { graph } = props
  const others = entries.filter((other) => other.hasText && other !== entry)
  // The live text is set against the one before it, and any other against the live one.
  const usual = entry.isLive
    ? others.find(({ id }) => Number(id) < graph.live.revision)?.id
    : String(graph.live.revision)
  const from = query.from ?? usual
  const against =
    from === String(graph.live.revision) ? graph.live.version : others.find(({ id }) => id === from)?.version
  return (
    <section className="card padded stack" aria-label={entry.title}>
      <header className="row">
        <h2 className="grow">{entry.title}</h2>
        {entry.version && against && against !== entry.version && (
          <EvalButton graph={graph} version={entry.version} against={against} />
        )}
        {!entry.isLive && <RestoreButton {...props} from={entry.id} what={entry.title.toLowerCase()} />}
        {entry.id === 'file' && <ForgetFileButton {...props} />}
      </header>
      {from === undefined ? (
        <p className="muted">This is its first text, so there is nothing to compare it with.</p>
      ) : (
        <>
          <div className="row">
            <span className="muted">What it changes from</span>
            <Select
              label="Compared with"
              value={from}
              options={others.map(({ id, title, isLive }) => [id, isLive ? `${title} (live)` : title])}
              onChange={(next) => go(['graphs', graph.name], { ...query, revision: entry.id, from: next })}
            />
          </div>
          <SavedDiff name={graph.name} from={from} to={entry.id} />
        </>
      )}
    </section>
  )
}

export function Versions({ query, ...props }: GraphProps & { query: Query }): ReactNode {
  const { graph } = props
  const list = useList<GraphRevision>(v1('graphs', graph.name, 'revisions'), {})
  useRefresh(list.mutate, graph.revision)
  return (
    <Loaded from={list}>
      {(revisions) => {
        const entries = entriesOf(graph, revisions)
        const chosen = entries.find(({ id }) => id === query.revision) ?? entries.find(({ isLive }) => isLive)
        return (
          <div className="versions">
            <div className="stack">
              <ol className="card revisions" aria-label="Revisions">
                {entries.map(({ id, title, note, version, isLive, hasText }) => (
                  <li key={id} aria-current={id === chosen?.id || undefined}>
                    <div className="row">
                      {hasText ? (
                        <a
                          className="row-link"
                          href={href(['graphs', graph.name], { tab: 'versions', revision: id })}
                          data-item
                        >
                          {title}
                        </a>
                      ) : (
                        <span className="muted">{title}</span>
                      )}
                      {hasText && version && <code className="muted">{shortVersion(version)}</code>}
                      {isLive && !graph.archived && <Badge tone="good">Live</Badge>}
                    </div>
                    <p className="muted small">{note}</p>
                  </li>
                ))}
              </ol>
              <More list={list} />
            </div>
            {chosen && <Comparison {...props} entry={chosen} entries={entries} query={query} />}
          </div>
        )
      }}
    </Loaded>
  )
}
