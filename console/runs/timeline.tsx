import type { ReactNode } from 'react'
import { duration, sentence, usd } from '../format.js'
import { Paged } from '../ui/paged.js'
import { StatusIcon, toneOf } from '../ui/status.js'
import { useNow } from '../ui/time.js'
import { nodeStatus } from './live-run.js'
import { itemIndex, within } from './paths.js'
import type { StageProps } from './run-diagram.js'
import { busyMs } from './run-log.js'

const TICKS = [0, 0.5, 1]
const LEGEND = ['running', 'waiting', 'succeeded', 'failed']

/** A bar for each time that a node ran. The selected map also shows its items. */
export function Timeline({ view, instance, selected, link }: StageProps): ReactNode {
  const { run, log } = view
  const now = useNow(run.endedAt === null ? 1000 : undefined)
  const rows = instance.drawing.nodes.flatMap(({ id, step }) => {
    const path = within(instance.path, id)
    const items = id === selected && step.type === 'map' ? (log.nodes.get(path)?.children ?? []) : []
    const inner = items.map((item) => ({ path: item.path, label: `[${itemIndex(item.path)}]`, nested: true }))
    return [{ path, label: id, nested: false }, ...inner]
  })
  const spans = instance.drawing.nodes.flatMap(({ id }) => log.nodes.get(within(instance.path, id))?.spans ?? [])
  const first = Math.min(now, ...spans.map(({ start }) => start))
  const length = Math.max(1, ...spans.map(({ end = now }) => end - first))
  const share = (ms: number): string => `${(100 * ms) / length}%`

  return (
    <div className="scrolls padded timeline">
      <div className="lane muted small">
        <span />
        <span className="row spread">
          {spans.length > 0 &&
            TICKS.map((tick) => <span key={tick}>{tick === 0 ? '0' : duration(tick * length)}</span>)}
        </span>
      </div>
      <Paged items={rows} size={50}>
        {(shown) =>
          shown.map(({ path, label, nested }) => {
            const node = log.nodes.get(path)
            return (
              <a key={path} className="lane" href={link(path)} aria-current={!nested && label === selected} data-item>
                <span className={nested ? 'lane-name nested' : 'lane-name'}>
                  <StatusIcon status={nodeStatus(view, path)} /> <span className="clip">{label}</span>
                </span>
                <span className="track">
                  {node?.spans.map(({ start, end = now, status }, index) => (
                    <span
                      key={index}
                      data-tone={toneOf(status)}
                      title={`${status}, ${duration(end - start)}`}
                      style={{ left: share(start - first), width: share(end - start) }}
                    />
                  ))}
                </span>
                <span className="numeric muted small">
                  {node?.reused ? 'kept' : node?.spans.length ? duration(busyMs(node, now)) : ''}
                </span>
                <span className="numeric muted small wide-only">{node && node.costUsd !== 0 && usd(node.costUsd)}</span>
              </a>
            )
          })
        }
      </Paged>
      <ul className="row legend small muted">
        {LEGEND.map((status) => (
          <li key={status}>
            <span className="dot" data-tone={toneOf(status)} /> {sentence(status)}
          </li>
        ))}
      </ul>
    </div>
  )
}
