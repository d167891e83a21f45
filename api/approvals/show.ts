import type { ApprovalView } from '../../core/contract/approval.js'
import type { Config } from '../../core/contract/config.js'
import { type ApprovalWithRun, deciderOf, progressOf, viewerOf } from '../../core/gate/viewer.js'
import { withoutPaths } from '../../core/origins/origins.js'
import { nameInId, ownersOf } from '../../core/people/owner.js'
import { ownershipOf, type Principal } from '../../core/people/principal.js'
import { findApprovalWithRun } from '../../store/approval-list.js'
import { hasOneOf } from '../access/roles.js'
import type { ApiContext } from '../context.js'
import { notFound } from '../http/problems.js'

export async function readApprovalWithRun({ database }: ApiContext, id: string): Promise<ApprovalWithRun> {
  const asked = await findApprovalWithRun(database, id)
  if (asked === undefined) throw notFound('approval', id)
  return asked
}

/** The approval has to be in the caller's scope. */
export function showApproval(config: Config, caller: Principal, asked: ApprovalWithRun): ApprovalView {
  const { graph, owner, tenant, submitter } = asked.run
  const { origins } = asked.approval
  const mayReadRun = hasOneOf(caller, ['read']) || ownersOf(ownershipOf(caller)).includes(owner)
  return {
    ...asked.approval,
    origins: origins === null || mayReadRun ? origins : withoutPaths(origins),
    graph,
    owner,
    tenant,
    submittedBy: nameInId(submitter),
    progress: progressOf(config, asked),
    viewer: viewerOf(asked, deciderOf(caller, config)),
  }
}
