// A filter on runs in SQL. Its keys narrow the runs down through the index, and its conditions then decide.

import type { RunPurpose, RunStatus } from '../../core/contract/run.js'
import type { RunFilter } from '../../core/contract/run-search.js'
import type { Scope } from '../../core/people/scope.js'
import { keyOfFacet, keysOfTerm } from '../../core/search/keys.js'
import { idPrefixIn, metadataLabel, termsOf } from '../../core/search/run-text.js'
import type { Database, Sql } from '../database.js'
import { type Condition, filters } from '../paging.js'
import { runsIn } from '../scope.js'
import { keyOfStatus } from './indexing.js'

export type RunSearch = RunFilter & { status?: RunStatus[]; purpose?: RunPurpose }

const HAS_TERMS = 'not exists (select from unnest(?::text[]) as term where strpos(searched_text, term) = 0)'
/** A short text lies in the row that is being read anyway. A long one is fetched only if the page may need its run. */
const MAY_HAVE_TERM = '(octet_length(searched_text) > 1900 or strpos(searched_text, ?) > 0)'
/** Each number of terms makes another prepared statement. */
const MOST_EARLY_TERMS = 4
const EXACT_FACETS = ['graph', 'version', 'thread', 'tenant', 'owner', 'code', 'group'] as const

export const dateOf = (text: string | undefined): Date | undefined => (text === undefined ? undefined : new Date(text))

function labelsOf({ metadata = {} }: RunSearch): string[] {
  return Object.entries(metadata).map(([path, value]) => metadataLabel(path, value))
}

/** The other filters have indexes on `runs`. */
export function needsIndex(search: RunSearch): boolean {
  const { q, code, group, version, from, to } = search
  return (q ?? code ?? group ?? version ?? from ?? to) !== undefined || labelsOf(search).length > 0
}

/** Whoever has the id of one of Belay's own runs finds it without knowing what it is. A tenant finds none of those. */
function purposeIn(scope: Scope, { purpose, q = '' }: RunSearch): Condition[] {
  const prefix = idPrefixIn(termsOf(q))
  return [
    ['(purpose is null or ?)', scope.tenant === undefined ? undefined : false],
    purpose === undefined ? ['(purpose is null or starts_with(id, ?))', prefix ?? null] : ['purpose = ?', purpose],
  ]
}

/** For `runs`. */
export function runConditions(scope: Scope, search: RunSearch): Condition[] {
  return [
    ...runsIn(scope),
    ...purposeIn(scope, search),
    ['tenant = ?', search.tenant],
    ['owner = ?', search.owner],
    ['graph = ?', search.graph],
    ['version = ?', search.version],
    ['status = any(?)', search.status],
    ['thread = ?', search.thread],
    ['created_at >= ?', dateOf(search.from)],
    ['created_at < ?', dateOf(search.to)],
  ]
}

/** For `run_search` joined with `runs`. */
export function searchConditions(scope: Scope, search: RunSearch): Condition[] {
  const [terms, labels] = [termsOf(search.q ?? ''), labelsOf(search)]
  const text = idPrefixIn(terms) === undefined ? HAS_TERMS : `(starts_with(id, (?::text[])[1]) or ${HAS_TERMS})`
  return [
    ...runConditions(scope, search),
    ['error_code = ?', search.code],
    ['failure_group = ?', search.group],
    ['labels @> ?', labels.length === 0 ? undefined : labels],
    [text, terms.length === 0 ? undefined : terms],
  ]
}

/** For `run_search`. Every run that matches meets these, and few others do. */
export function keyConditions({ tenant, formerOwner, graphs }: Scope, search: RunSearch): Condition[] {
  const terms = termsOf(search.q ?? '')
  const isText = idPrefixIn(terms) === undefined
  const required = [
    ...terms.flatMap(keysOfTerm),
    ...labelsOf(search).map((label) => keyOfFacet('metadata', label)),
    ...EXACT_FACETS.flatMap((facet) => (search[facet] === undefined ? [] : [keyOfFacet(facet, search[facet])])),
    ...(isText ? [keyOfFacet('purpose', search.purpose ?? null)] : []),
  ]
  const early = isText ? terms.toSorted((a, b) => b.length - a.length).slice(0, MOST_EARLY_TERMS) : []
  const former = formerOwner === undefined ? [] : [keyOfFacet('owner', formerOwner)]
  return [
    ['keys @> ?', required],
    ['keys && ?', tenant === undefined ? undefined : [keyOfFacet('tenant', tenant), ...former]],
    ['keys && ?', graphs?.map((graph) => keyOfFacet('graph', graph))],
    ['keys && ?', search.status?.map(keyOfStatus)],
    ...early.map((term): Condition => [MAY_HAVE_TERM, term]),
  ]
}

/** What follows `from` to give the failed runs that match, without Belay's own and in no order. Its values come after the `earlier` ones. */
export function failedRunsMatching(
  scope: Scope,
  filter: RunFilter,
  earlier: unknown[] = [],
): { from: string; values: unknown[] } {
  const search: RunSearch = { ...filter, status: ['failed'] }
  const keyed = filters(keyConditions(scope, search), earlier)
  const { where, values } = filters(searchConditions(scope, search), keyed.values)
  const from = `(select seq, error_code, failure_group, labels, searched_text from run_search where ${keyed.where} offset 0) as keyed
    join runs using (seq) where purpose is null and ${where}`
  return { from, values }
}

/**
 * Postgres takes reading a row's keys to cost nothing, and so might read them all instead of using their index.
 * It also has to plan each search anew: a plan that suits a large tenant reads every run for a small one.
 */
export function throughIndexes<T>(database: Database, read: (sql: Sql) => Promise<T>): Promise<T> {
  return database.transaction((sql) => {
    sql.write(
      `select set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
         set_config('plan_cache_mode', 'force_custom_plan', true)`,
      [],
    )
    return read(sql)
  })
}
