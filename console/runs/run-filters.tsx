import { SlidersHorizontal, X } from 'lucide-react'
import { type FormEvent, type ReactNode, useState } from 'react'
import { sentence, shortVersion } from '../format.js'
import { GraphFilter } from '../graphs/graph-filter.js'
import type { Query } from '../router.js'
import { useSession } from '../session.js'
import type { RunFilter, RunStatus } from '../types.js'
import { Select } from '../ui/controls.js'
import { Day, startOf } from '../ui/day.js'
import { SearchField } from '../ui/search-field.js'
import { Revealed } from '../ui/text.js'
import { CODE_OPTIONS } from './bulk-retry.js'

const METADATA = 'metadata.'
const STATUSES: RunStatus[] = ['queued', 'running', 'waiting', 'paused', 'succeeded', 'failed', 'cancelled']
const PURPOSES: [string, string][] = [
  ['', 'Real runs'],
  ['trial', 'Trials of evals'],
  ['lesson', 'Lesson drafts'],
]

function metadataIn(query: Query): [name: string, value: string][] {
  return Object.entries(query).flatMap(([name, value]) =>
    name.startsWith(METADATA) && value ? [[name.slice(METADATA.length), value]] : [],
  )
}

/** The API's filter for what the page's address says. */
export function filterOf(query: Query): RunFilter {
  const { q, graph, version, thread, tenant, owner, code, group, from, to } = query
  const named = {
    q: q?.trim(),
    graph,
    version,
    thread,
    tenant,
    owner,
    code,
    group,
    from: startOf(from),
    to: startOf(to, 1),
  }
  const metadata = metadataIn(query)
  return {
    ...Object.fromEntries(Object.entries(named).filter(([, value]) => value)),
    ...(metadata.length > 0 && { metadata: Object.fromEntries(metadata) }),
  }
}

type Props = { query: Query; onChange(change: Query): void }

function fieldsOf(event: FormEvent<HTMLFormElement>): Query {
  event.preventDefault()
  return Object.fromEntries([...new FormData(event.currentTarget)].map(([name, value]) => [name, String(value).trim()]))
}

/** The filters that no field in sight shows. */
function Applied({ query, onChange, open }: Props & { open: boolean }): ReactNode {
  const { version, group, owner, tenant, thread, code, purpose, from, to } = query
  const folded = [
    ['code', code && `Error: ${sentence(code)}`],
    ['purpose', purpose && PURPOSES.find(([name]) => name === purpose)?.[1]],
    ['from', from && `From ${from}`],
    ['to', to && `To ${to}`],
    ['owner', owner && `Owner: ${owner}`],
    ['tenant', tenant && `Tenant: ${tenant}`],
    ['thread', thread && `Thread: ${thread}`],
  ]
  const applied = [
    ['group', group && 'One cause of failure'],
    ['version', version && `Version ${shortVersion(version)}`],
    ...metadataIn(query).map(([name, value]) => [METADATA + name, `${name}: ${value}`]),
    ...(open ? [] : folded),
  ]
  return applied.map(
    ([name = '', text]) =>
      text && (
        <button
          key={name}
          type="button"
          className="applied"
          aria-label={`Remove the filter ${text}`}
          onClick={() => onChange({ [name]: undefined })}
        >
          <span className="clip">
            <Revealed text={text} />
          </span>
          <X size={13} />
        </button>
      ),
  )
}

function MoreFilters({ query, onChange, ofFailures }: Props & { ofFailures: boolean }): ReactNode {
  const { me } = useSession()
  const apply = (event: FormEvent<HTMLFormElement>): void => {
    const { name, value, ...others } = fieldsOf(event)
    onChange({ ...others, ...(name && { [METADATA + name]: value }) })
    for (const input of event.currentTarget.querySelectorAll<HTMLInputElement>('[name=name], [name=value]'))
      input.value = ''
  }
  const text = (name: string, label: string, example: string, required = false): ReactNode => (
    <label>
      {label}
      <input key={query[name]} name={name} defaultValue={query[name]} placeholder={example} required={required} />
    </label>
  )
  const [needsPair, setNeedsPair] = useState(false)
  const notePair = ({ currentTarget }: FormEvent<HTMLFormElement>): void => {
    const fields = new FormData(currentTarget)
    setNeedsPair(Boolean(fields.get('name') || fields.get('value')))
  }
  return (
    <form
      className="card padded more-filters"
      aria-label="More filters"
      onInput={notePair}
      onSubmit={(event) => {
        apply(event)
        setNeedsPair(false)
      }}
    >
      <div className="row">
        <Select
          label="Error"
          value={query.code}
          options={[['', 'All errors'], ...CODE_OPTIONS]}
          onChange={(code) => onChange({ code })}
        />
        {me.tenant === undefined && !ofFailures && (
          <Select
            label="Kind of run"
            value={query.purpose}
            options={PURPOSES}
            onChange={(purpose) => onChange({ purpose })}
          />
        )}
        <Day label="From" value={query.from} onChange={(from) => onChange({ from })} />
        <Day label="To" value={query.to} onChange={(to) => onChange({ to })} />
      </div>
      <div className="typed">
        {text('name', 'Metadata name', 'customer', needsPair)}
        {text('value', 'Metadata value', 'acme', needsPair)}
        {text('owner', 'Owner', 'user:u17')}
        {me.tenant === undefined && text('tenant', 'Tenant', '')}
        {text('thread', 'Thread', '')}
        <button type="submit" className="button">
          Apply
        </button>
      </div>
    </form>
  )
}

export function RunFilters({ clear, ...props }: Props & { ofFailures: boolean; clear: string | undefined }): ReactNode {
  const { query, onChange, ofFailures } = props
  const [open, setOpen] = useState(false)
  return (
    <search className="stack tight run-filters">
      <div className="row filters">
        <SearchField
          label="Search runs"
          placeholder="Input, output, error or id"
          value={query.q}
          onChange={(q) => onChange({ q })}
        />
        <GraphFilter value={query.graph} onChange={(graph) => onChange({ graph, version: undefined })} />
        {!ofFailures && (
          <Select
            label="Status"
            value={query.status}
            options={[['', 'All statuses'], ...STATUSES.map((each): [string, string] => [each, sentence(each)])]}
            onChange={(status) => onChange({ status })}
          />
        )}
        <button type="button" className="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <SlidersHorizontal size={15} /> Filters
        </button>
      </div>
      {open && <MoreFilters {...props} />}
      {clear !== undefined && (
        <div className="row">
          <Applied query={query} onChange={onChange} open={open} />
          <a href={clear}>Clear filters</a>
        </div>
      )}
    </search>
  )
}
