import { type ReactNode, useState } from 'react'
import { isFileReference } from '../../sdk/values.js'
import { count } from '../format.js'
import type { Json } from '../types.js'
import { CopyButton, TextButton } from './controls.js'
import { FileView } from './file.js'
import { Section } from './layout.js'
import { Text } from './text.js'

const FIRST_ENTRIES = 20
const MORE_ENTRIES = 200
const OPEN_DEPTH = 3
const EMPTIES: Record<string, string> = { null: 'nothing', '""': 'empty text', '[]': 'empty list', '{}': 'no fields' }

function Entries({ entries, depth, list }: { entries: [string, Json][]; depth: number; list: boolean }): ReactNode {
  const [length, setLength] = useState(depth < OPEN_DEPTH ? FIRST_ENTRIES : 0)
  const rest = entries.length - length
  return (
    <>
      <dl className={list ? 'value list' : 'value'}>
        {entries.slice(0, length).map(([name, value]) => (
          <div key={name} className={typeof value === 'object' && value !== null && !list ? 'nested' : undefined}>
            <dt>
              <Text text={name} first={100} />
            </dt>
            <dd>
              <Value value={value} depth={depth + 1} />
            </dd>
          </div>
        ))}
      </dl>
      {rest > 0 && (
        <TextButton onClick={() => setLength(length + MORE_ENTRIES)}>Show more ({count(rest)} left)</TextButton>
      )}
    </>
  )
}

/** Any JSON, laid out for someone who does not read JSON. */
export function Value({ value, depth = 0 }: { value: Json; depth?: number }): ReactNode {
  if (typeof value === 'string' && value !== '') return <Text text={value} />
  if (isFileReference(value)) return <FileView file={value} />
  const entries = typeof value === 'object' && value !== null ? Object.entries(value) : []
  if (entries.length === 0)
    return <code className="literal">{EMPTIES[JSON.stringify(value)] ?? JSON.stringify(value)}</code>
  return <Entries entries={entries} depth={depth} list={Array.isArray(value)} />
}

export function ValueSection({ title, value }: { title: string; value: Json }): ReactNode {
  const [raw, setRaw] = useState(false)
  const json = (): string => JSON.stringify(value, null, 2)
  const aside = (
    <span className="row tight">
      <TextButton onClick={() => setRaw(!raw)}>{raw ? 'Formatted' : 'JSON'}</TextButton>
      <CopyButton text={json} label="Copy as JSON" />
    </span>
  )
  return (
    <Section title={title} aside={aside}>
      <div className={raw ? 'well mono' : 'well'}>
        {raw ? <Text text={json()} first={10_000} /> : <Value value={value} />}
      </div>
    </Section>
  )
}
