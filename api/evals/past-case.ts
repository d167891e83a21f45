import type { Approval } from '../../core/contract/approval.js'
import type { EvalCase, ScriptedAnswer } from '../../core/contract/eval.js'
import { EVERYTHING } from '../../core/people/scope.js'
import { own } from '../../core/values/json.js'
import { listApprovals } from '../../store/approval-list.js'
import { readResults } from '../../store/journal.js'
import { firstEventsByName } from '../../store/run-inbox.js'
import { readHeader } from '../../store/runs.js'
import { readTimedEvents } from '../../store/stats/summaries.js'
import type { ApiContext } from '../context.js'
import { showRun } from '../runs/show-run.js'

const MOST_ANSWERS = 100

/** The last word on each gate, for the same node's same turn to ask. */
function answersOf(approvals: Approval[]): ScriptedAnswer[] {
  const asked = new Map<string, number>()
  return approvals.flatMap(({ node, kind, status, decisions }) => {
    asked.set(node, (asked.get(node) ?? 0) + 1)
    const edit = status === 'approved' ? decisions.findLast(({ decision }) => decision === 'edit') : undefined
    const last = edit ?? decisions.at(-1)
    if (last === undefined || !['approved', 'answered', 'rejected'].includes(status)) return []
    const { decision, args, value, comment } = last
    const answer = { node, kind, if: `asked == ${asked.get(node)}`, decision, value, comment }
    return [decision === 'edit' ? { ...answer, args } : answer]
  })
}

/** A case that meets what the run met: its input, its people's answers, its events, and the results of its effects. */
export async function caseOfRun(context: ApiContext, id: string): Promise<EvalCase> {
  const { database, library } = context
  const [run, header] = await Promise.all([showRun(context, id), readHeader(database, id)])
  const [{ program }, approvals, signals, eventsByRun] = await Promise.all([
    library.pinned(header.program),
    listApprovals(database, EVERYTHING, { runId: id, limit: MOST_ANSWERS }),
    firstEventsByName(database, id),
    readTimedEvents(database, [id]),
  ])
  const lastCalls = new Map<string, string>()
  for (const { type, data } of eventsByRun.get(id) ?? []) {
    const isEffect = (own(program.tools, String(data.tool))?.risk ?? 'read') !== 'read'
    if ((type === 'tool.called' || type === 'tool.reused') && isEffect)
      lastCalls.set(String(data.tool), String(data.step))
  }
  const results = await readResults(database, [...lastCalls.values()])
  return {
    name: `run ${id}`,
    input: run.input,
    ...(run.status === 'succeeded' ? { expected: run.output } : {}),
    gates: answersOf(approvals.data.map(({ approval }) => approval)),
    stubs: Object.fromEntries([...lastCalls].map(([tool, key]) => [tool, results.get(key)?.value ?? null])),
    signals,
  }
}
