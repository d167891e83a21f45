import { type ReactNode, useState } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { useGet } from '../data.js'
import { count } from '../format.js'
import type { GraphDiff } from '../types.js'
import { TextButton } from '../ui/controls.js'
import { Loaded } from '../ui/states.js'
import { Revealed } from '../ui/text.js'

const LINES_AT_ONCE = 400

/** `number` is in the new text, so a removed line has none. A line without a `sign` stands for those left out. */
type Line = { sign?: string; number?: number; text: string }

function linesOf(hunks: GraphDiff['hunks']): Line[] {
  return hunks.flatMap(({ newStart, lines }, index) => {
    let next = newStart
    const own = lines.map((line) => ({
      sign: line[0],
      number: line[0] === '-' ? undefined : next++,
      text: line.slice(1),
    }))
    return index === 0 ? own : [{ text: '…' }, ...own]
  })
}

export function Hunks({ label, hunks }: { label: string; hunks: GraphDiff['hunks'] }): ReactNode {
  const [shown, setShown] = useState(LINES_AT_ONCE)
  if (hunks.length === 0) return <p className="muted">The two texts are the same.</p>
  const lines = linesOf(hunks)
  return (
    <>
      <ol className="graph-diff mono" aria-label={label}>
        {lines.slice(0, shown).map(({ sign, number, text }, index) => {
          const Change = sign === '+' ? 'ins' : sign === '-' ? 'del' : 'span'
          return (
            <li key={index} data-tone={sign === '+' ? 'good' : sign === '-' ? 'bad' : undefined}>
              <span className="numeric">{number}</span>
              <span>{sign}</span>
              <Change>
                <Revealed text={text} />
              </Change>
            </li>
          )
        })}
      </ol>
      {lines.length > shown && (
        <TextButton onClick={() => setShown(shown + LINES_AT_ONCE)}>
          Show more ({count(lines.length - shown)} lines left)
        </TextButton>
      )}
    </>
  )
}

/** Each text is a revision's number, a version or `file`. */
export function SavedDiff({ name, from, to }: { name: string; from: string; to: string }): ReactNode {
  const diff = useGet<GraphDiff>(v1('graphs', name, 'diff'), { from, to })
  return <Loaded from={diff}>{({ hunks }) => <Hunks key={`${from} ${to}`} label="Changes" hunks={hunks} />}</Loaded>
}
