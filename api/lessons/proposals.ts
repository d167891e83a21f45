// Turns mistakes into proposed lessons.

import type { Mistake } from '../../core/lessons/mistakes.js'
import { proposalInput, proposalProgram, readProposal } from '../../core/lessons/proposal.js'
import type { Transaction } from '../../store/database.js'
import { createLesson, findLessons, lockLessons } from '../../store/lessons/lessons.js'
import {
  finishProposal,
  type LessonProposal,
  listReadyProposals,
  startProposal,
} from '../../store/lessons/proposals.js'
import type { ApiContext } from '../context.js'
import { createOwnRun } from '../runs/own-runs.js'

const BELAY = { name: 'belay', roles: [] }
const RULES_SHOWN = 20
const REST_MS = 500

async function advance(
  sql: Transaction,
  proposal: LessonProposal,
  teach: NonNullable<Mistake['teach']>,
): Promise<void> {
  const { graph, signature, sourceRunId, mistake } = proposal
  const { node, model, plainRule } = teach
  const tenant = proposal.tenant || null
  // Retired lessons count, so that what somebody has turned down is not put to them again.
  const known = await findLessons(sql, { graph, node, tenants: [tenant] })
  if (proposal.runId === null) {
    const shown = known.slice(-RULES_SHOWN)
    const runId = await createOwnRun(sql, {
      purpose: 'lesson',
      program: proposalProgram(model),
      caller: { ...BELAY, tenant: tenant ?? undefined },
      input: proposalInput(node, mistake, shown),
      metadata: { graph, sourceRunId },
    })
    return startProposal(
      sql,
      proposal,
      runId,
      shown.map(({ id }) => id),
    )
  }
  const proposed = readProposal(proposal.output, plainRule, proposal.shown ?? [], known)
  if ('sameAs' in proposed) return finishProposal(sql, proposal, proposed.sameAs)
  const content = { rule: proposed.rule, check: null, deny: null }
  const source = { runId: sourceRunId, signature }
  finishProposal(sql, proposal, createLesson(sql, { graph, tenant, node, layer: mistake.layer, content, source }))
}

export async function proposeLessons({ database, deliver }: ApiContext): Promise<number> {
  const ready = await listReadyProposals(database)
  for (const { graph } of ready) {
    await database.transaction(async (sql) => {
      lockLessons(sql, graph)
      const [proposal] = await listReadyProposals(sql, graph)
      if (proposal?.mistake.teach !== undefined) await advance(sql, proposal, proposal.mistake.teach)
    })
    deliver()
  }
  return REST_MS
}
