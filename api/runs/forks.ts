// A fork is a new run that takes over the results upstream of one node.

import { suggest } from '../../core/compile/suggest.js'
import type { Forecast, ForkRequest } from '../../core/contract/run.js'
import { doubtedEffects, repeatedKey, topLevelNode, type Use } from '../../core/effects/doubts.js'
import { currentSteps, invalidate, type Stale } from '../../core/effects/stale.js'
import type { Program } from '../../core/engine/program.js'
import type { RunState } from '../../core/engine/state.js'
import { topologyOf } from '../../core/engine/topology.js'
import { differs, forecast } from '../../core/forks/forecast.js'
import { inheritedSteps, standingNodes } from '../../core/forks/inherit.js'
import { callerOf, ownershipOf, type Principal } from '../../core/people/principal.js'
import { inheritCheckpoints, nodesWithCheckpoints } from '../../store/checkpoints.js'
import type { Database } from '../../store/database.js'
import { effectView, findEffects, inheritUses, listMade, readUses } from '../../store/effects.js'
import { fileIdsIn, handOverFiles } from '../../store/files.js'
import { seedLog } from '../../store/log.js'
import { readState } from '../../store/run-state.js'
import { withRun } from '../../store/run-transaction.js'
import { readContent, readHeader, readPurpose, recordLessonUses, setPurpose } from '../../store/runs.js'
import { isUndoing } from '../../store/undo.js'
import type { ApiContext } from '../context.js'
import { invalid } from '../http/problems.js'
import { budgetFor } from '../tenants/limits.js'
import { undoingProblem } from './effects.js'
import { accept, pinnedFields, type RunDraft, requireValidInput, type Submitter } from './submissions.js'

/** The run's state without the results whose effects have been undone, and the effects that its results rely on. */
export async function readWhatStands(
  database: Database,
  program: Program,
  id: string,
): Promise<{ state: RunState; uses: Use[] }> {
  const state = await readState(database, program, id)
  const uses = await readUses(database, id)
  invalidate(state.root, '', uses.filter(({ undoState }) => undoState !== null).map(visitOf))
  // Of an effect that was made again, only the latest counts.
  const keys = new Set(uses.map(({ key }) => key))
  return { state, uses: uses.filter(({ key, undoState }) => undoState === null && !keys.has(repeatedKey(key))) }
}

const visitOf = ({ nodeKey, visit }: Use): Stale => ({ key: nodeKey, visit })

async function planFork(
  context: ApiContext,
  caller: Principal,
  id: string,
  request: ForkRequest,
): Promise<RunDraft & { forecast: Forecast }> {
  const { database, library } = context
  const { from, version } = request
  const [header, content, purpose] = await Promise.all([
    readHeader(database, id),
    readContent(database, id),
    readPurpose(database, id),
  ])
  if (purpose !== null && version !== undefined) {
    // Forks share their effects, so a real run would take a trial's stubbed calls for ones that had been made.
    throw invalid('invalid_request', [
      { path: 'version', message: 'Belay started this run itself, so its forks keep its version and stubs' },
    ])
  }
  const extendsThread = request.thread === 'continue'
  if (extendsThread && header.thread === null)
    throw invalid('invalid_request', [{ path: 'thread', message: 'This run has no thread to continue' }])
  await library.requireUnarchived(header.graph)
  const before = await library.pinned(header.program)
  const after =
    version === undefined
      ? before
      : await library.pin(header.graph, version === 'latest' ? undefined : version, {
          tenant: header.tenant ?? undefined,
        })
  const { plan } = after
  const ids = plan.nodes.map((node) => node.id)
  if (!ids.includes(from))
    throw invalid('invalid_request', [
      { path: 'from', message: `${plan.name} has no node "${from}"`, remedy: suggest(from, ids) },
    ])
  const { input = content.input } = request
  requireValidInput(plan, input)

  const source = { program: before.program, input: content.input, runId: id }
  const planned = { program: after.program, input, runId: '' }
  if (await withRun(database, id, async ({ run }) => isUndoing(run))) throw undoingProblem()
  const { state, uses } = await readWhatStands(database, before.program, id)
  const expect = (): Forecast =>
    forecast(plan, standingNodes(state), (node) => node.id === from || differs(node, source, planned))
  const inDoubt = doubtedEffects(await listMade(database, header.origin), uses, new Set(expect().reuse), from)
  const doubted = new Set(
    uses.filter((use) => inDoubt.has(use.key) && currentSteps(state.root, '', visitOf(use)).length > 0),
  )
  if (request.effects === 'repeat') invalidate(state.root, '', [...doubted].map(visitOf))
  const concerned = await findEffects(
    database,
    [...doubted].map(({ key }) => key),
  )
  const expected = { ...expect(), effects: concerned.length > 0 ? concerned.map(effectView) : undefined }
  const whole = new Set(expected.reuse)
  // A result is of no use without the files that came with it.
  const withFiles = (await nodesWithCheckpoints(database, id)).filter((node) => !whole.has(node))
  const redone = new Set([...topologyOf(plan).fromHereOn(from), ...withFiles])
  const submitters = [...new Set([...header.formerSubmitters, header.submitter])]
  const fork = { of: id, origin: header.origin, from, effects: request.effects, extendsThread, submitters }
  // A node that is redone finds out for itself whether its effect stands, if it makes the same call at all.
  const inherited = uses
    .filter((use) => !redone.has(topLevelNode(use.nodeKey)) && !(request.effects === 'repeat' && doubted.has(use)))
    .map((use) => ({
      ...use,
      doubted: request.effects === undefined && doubted.has(use),
      givenUpBy: whole.has(topLevelNode(use.givenUpBy ?? '')) ? use.givenUpBy : null,
    }))
  // Whoever forks a run, it goes on from the owner's data, and its tools act for the same person.
  const { owner, tenant, formerOwner } = header
  const ownership = { owner, tenant, formerOwner }
  return {
    run: {
      ...pinnedFields(after),
      ...ownership,
      caller: callerOf({ ...header.caller, name: caller.name, roles: caller.roles }),
      input,
      thread: header.thread,
      metadata: content.metadata,
      budget: await budgetFor(context, caller, header.graph, content.budget),
      fork,
    },
    alongside(sql, created) {
      seedLog(sql, created, inheritedSteps(state, { whole, redone }))
      // The owner may have put any id in the source's input, and whoever forks it may be able to read everyone's files.
      const named = new Set(fileIdsIn(content.input))
      const added = fileIdsIn(input).filter((file) => !named.has(file))
      handOverFiles(sql, ownershipOf(caller), ownership, added)
      inheritUses(sql, created, inherited)
      inheritCheckpoints(sql, id, created, expected.reuse)
      if (purpose === null) recordLessonUses(sql, created, after.program)
      else setPurpose(sql, created, purpose)
    },
    forecast: expected,
  }
}

export async function forecastFork(
  context: ApiContext,
  caller: Principal,
  id: string,
  request: ForkRequest,
): Promise<Forecast> {
  return (await planFork(context, caller, id, request)).forecast
}

export function forkRun(context: ApiContext, submitter: Submitter, id: string, request: ForkRequest): Promise<string> {
  return accept(context, submitter, [id, request], () => planFork(context, submitter.caller, id, request))
}
