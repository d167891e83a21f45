import { randomUUID } from 'node:crypto'
import type { Lesson, LessonStatus } from '../../core/contract/lesson.js'
import type { Page } from '../../core/contract/values.js'
import type { Layer } from '../../core/errors/failure.js'
import { lessonVerdict, ratio } from '../../core/evals/estimates.js'
import { type Mistake, signatureOfLesson } from '../../core/lessons/mistakes.js'
import type { LessonContent, Teachable } from '../../core/lessons/teaching.js'
import { EVERYTHING, type Scope } from '../../core/people/scope.js'
import { digest } from '../../core/values/digest.js'
import { json, lockName, type Sql, type Transaction } from '../database.js'
import { filters, paginate } from '../paging.js'
import { rowsIn } from '../scope.js'

export type StoredLesson = Teachable & { graph: string; tenant: string | null; status: LessonStatus }
/** Null among `tenants` stands for the operator. */
type LessonFilter = {
  id?: string
  graph?: string
  node?: string
  status?: LessonStatus
  tenants?: (string | null)[]
}

function matching(
  scope: Scope,
  { id, graph, node, status, tenants }: LessonFilter,
  after?: number,
): ReturnType<typeof filters> {
  return filters([
    ...rowsIn(scope),
    ['tenant = any(?)', tenants?.map((tenant) => tenant ?? '')],
    ['id = ?', id],
    ['graph = ?', graph],
    ['node = ?', node],
    ['status = ?', status],
    ['seq < ?', after],
  ])
}

/** Oldest first, as they stand in an agent's instructions. */
export async function findLessons(sql: Sql, filter: LessonFilter): Promise<StoredLesson[]> {
  const { where, values } = matching(EVERYTHING, filter)
  const rows = await sql.rows<Omit<StoredLesson, keyof LessonContent> & { content: LessonContent }>(
    `select id, graph, nullif(tenant, '') as tenant, node, status, content from lessons where ${where} order by seq`,
    values,
  )
  return rows.map(({ content, ...lesson }) => ({ ...lesson, ...content }))
}

export function revisionOf({
  status,
  rule,
  check,
  deny,
  rules = [],
}: LessonContent & { status: LessonStatus }): string {
  return digest(status, rule, check, deny, rules)
}

/** Keeps a graph's lessons as they are until the transaction ends. */
export function lockLessons(sql: Transaction, graph: string): void {
  lockName(sql, `lessons:${graph}`)
}

type NewLesson = {
  graph: string
  tenant: string | null
  node: string
  layer: Layer
  content: LessonContent
  source?: { runId: string; signature: string }
}

export function createLesson(sql: Transaction, { graph, tenant, node, layer, content, source }: NewLesson): string {
  const id = randomUUID()
  sql.write(
    'insert into lessons (id, graph, node, layer, content, source_run_id, source_signature, tenant) values ($1, $2, $3, $4, $5, $6, $7, $8)',
    [id, graph, node, layer, json(content), source?.runId, source?.signature, tenant ?? ''],
  )
  return id
}

export function decideLesson(
  sql: Transaction,
  { id, status, rule, check, deny, rules }: StoredLesson,
  by: string,
): void {
  sql.write('update lessons set status = $2, content = $3, decided_by = $4, decided_at = now() where id = $1', [
    id,
    status,
    json({ rule, check, deny, rules }),
    by,
  ])
}

type Row = Pick<
  Lesson,
  'id' | 'graph' | 'tenant' | 'node' | 'layer' | 'status' | 'sourceRunId' | 'decidedBy' | 'costUsd'
> & {
  seq: number
  content: LessonContent
  mistake: Mistake | null
  createdAt: Date
  decidedAt: Date | null
  runs: number
  uses: number
  runsWith: number
  occurrences: number
  failuresWith: number
}

export type MeasuredLesson = Omit<Lesson, 'inactive'>

function measured(row: Row): MeasuredLesson {
  const { id, graph, tenant, node, layer, status, sourceRunId, occurrences, costUsd, uses, decidedBy, mistake } = row
  const recurrence = (runs: number, failures: number): Lesson['before'] => ({
    runs,
    failures,
    rate: ratio(failures, runs),
  })
  const before = recurrence(row.runs - row.runsWith, occurrences - row.failuresWith)
  const after = recurrence(row.runsWith, row.failuresWith)
  return {
    id,
    graph,
    tenant,
    node,
    layer,
    rules: [],
    ...row.content,
    status,
    revision: revisionOf({ ...row.content, status }),
    sourceRunId,
    evidence: mistake && { kind: mistake.kind, node: mistake.node, summary: mistake.summary },
    occurrences,
    costUsd,
    uses,
    before,
    after,
    verdict: lessonVerdict(before, after),
    decidedBy,
    createdAt: row.createdAt.toISOString(),
    decidedAt: row.decidedAt?.toISOString() ?? null,
  }
}

/** Newest first. The evidence belongs to the source run, and goes when that is deleted. */
export async function listLessons(
  sql: Sql,
  scope: Scope,
  filter: LessonFilter & { after?: number; limit: number },
): Promise<Page<MeasuredLesson>> {
  const { where, values } = matching(scope, filter, filter.after)
  const found = await sql.rows<Row>(
    `with page as (select * from lessons where ${where} order by seq desc limit $${values.length + 1}),
       ended as materialized (
         select graph, tenant, (select count(*) from run_facts where graph = graphs.graph and graphs.tenant in ('', tenant)) as runs
         from (select distinct graph, tenant from page) as graphs
       )
     select id, seq, graph, nullif(tenant, '') as tenant, node, layer, status, content, source_run_id as "sourceRunId", decided_by as "decidedBy",
       created_at as "createdAt", decided_at as "decidedAt", runs, used.*, seen.*, spent.*,
       (select mistake from mistakes where run_id = source_run_id and signature = source_signature)
     from page join ended using (graph, tenant),
     lateral (
       select count(*) as uses, count(run_facts.run_id) as "runsWith"
       from lesson_uses left join run_facts using (run_id)
       where lesson_id = id and (page.tenant = '' or exists (select from runs where runs.id = lesson_uses.run_id and tenant = page.tenant))
     ) as used,
     lateral (
       select case when count(cost_usd) = count(*) then coalesce(sum(cost_usd), 0) end as "costUsd",
         array_agg(signature) as signatures
       from proposals where lesson_id = id
     ) as spent,
     lateral (
       select count(distinct run_id) as occurrences, count(distinct lesson_uses.run_id) as "failuresWith"
       from mistakes left join (select run_id from lesson_uses where lesson_id = id) as lesson_uses using (run_id)
       where graph = page.graph and page.tenant in ('', tenant) and signature = any(signatures || ($${values.length + 2} || id))
     ) as seen
     order by seq desc`,
    [...values, filter.limit + 1, signatureOfLesson('')],
  )
  const { rows, next } = paginate(found, filter.limit, (row) => row.seq)
  return { data: rows.map(measured), next }
}
