// What an approval means for the one who looks at it. store/approval-list.ts has `mine` in SQL, and a test holds both
// to what a decision really meets.

import type { Approval, Decision, Obstacle, Progress, Viewer } from '../contract/approval.js'
import type { Config } from '../contract/config.js'
import { actorId, actorOf, isPersonId, nameInId, ownersOf, userId } from '../people/owner.js'
import { namesOfPerson, ownershipOf, type Principal } from '../people/principal.js'
import { needsSomeoneElse, partiesTo, type Submitted } from './own-run.js'
import { hasExpired, isApprover, stanceOf, standingVotes } from './vote.js'

export type AskingRun = Submitted & { graph: string; owner: string; tenant: string | null }

/** An approval with its run, as they were at the database's time `now`. */
export type ApprovalWithRun = { approval: Approval; run: AskingRun; now: Date }

/** All that decides whether an approval in their scope is someone's to decide. */
export type Decider = {
  id: string
  names: string[]
  /** Without the role `approve`, they may only answer the questions of the runs of `owners`. */
  approves: boolean
  owners: string[]
  selfApproval: boolean
}

export function deciderOf(caller: Principal, { selfApproval }: { selfApproval: boolean }): Decider {
  const [id, owners] = [actorId(actorOf(caller)), ownersOf(ownershipOf(caller))]
  return { id, names: caller.names, approves: caller.roles.includes('approve'), owners, selfApproval }
}

const REASONS: Record<Obstacle, string> = {
  closed: 'This is no longer open.',
  expired: 'The time to decide this has run out.',
  role: 'Deciding needs the role approve.',
  not_an_approver: 'You are not among those who may decide this.',
  own_run: 'This run is your own, so someone else has to agree.',
  not_asked: 'This question is for the person whose run it is. You may answer it for them.',
  voted: 'Your vote is in.',
}

function withObstacle(obstacle: Obstacle, may: Decision['decision'][] = []): Viewer {
  return { mine: false, may, obstacle, why: REASONS[obstacle] }
}

export function viewerOf({ approval, run, now }: ApprovalWithRun, decider: Decider): Viewer {
  const { kind, status, schema, accepts, approvers, decisions } = approval
  if (status !== 'pending') return withObstacle('closed')
  if (hasExpired(approval, now)) return withObstacle('expired')
  if (!decider.approves && !(kind === 'question' && decider.owners.includes(run.owner))) return withObstacle('role')
  if (!isApprover(approvers, decider)) return withObstacle('not_an_approver')

  const asksForInput = kind === 'review' && schema !== null
  const offered = accepts.filter((decision) => decision !== 'approve' || !asksForInput)
  if (!decider.selfApproval && partiesTo(run).includes(decider.id) && kind !== 'question') {
    const left = offered.filter((decision) => !needsSomeoneElse(kind, { decision }))
    return withObstacle('own_run', left)
  }
  if (kind === 'question' && isPersonId(run.owner) && !decider.owners.includes(run.owner))
    return withObstacle('not_asked', offered)
  const vote = standingVotes(decisions).get(decider.id)
  if (vote === undefined) return { mine: true, may: offered, obstacle: null, why: null }
  // A vote can be changed, which is the only way out when the voters disagree.
  const changes = offered.filter((decision) => decision !== 'approve' || vote.decision === 'respond')
  return withObstacle('voted', changes)
}

/** The entries of `approvers` that mean this voter and nobody else. */
function ownNames(config: Config, id: string): string[] {
  const name = nameInId(id)
  if (isPersonId(id)) return namesOfPerson(config, '', name, id !== userId(name))
  const others = [...config.keys.filter((key) => key.name !== name), ...config.people]
  return others.some(({ roles }) => roles.includes(name)) ? [] : [name]
}

/** How far the vote has come, and whom it waits for. */
export function progressOf(config: Config, { approval, run }: ApprovalWithRun): Progress {
  const standing = standingVotes(approval.decisions)
  const stances = [...standing.values()].filter(({ decision }) => decision !== 'reject').map(stanceOf)
  const barred = config.selfApproval || approval.kind === 'question' ? [] : partiesTo(run)
  const spent = [...standing.keys(), ...barred].flatMap((id) => ownNames(config, id))
  const awaited = approval.approvers.map((list) => list.filter((name) => !spent.includes(name)))
  return {
    agreeing: Math.max(0, ...stances.map((stance) => stances.filter((other) => other === stance).length)),
    voted: [...standing.values()].map(({ by, key, byName, byTenant }) => ({ by, key, byName, byTenant })),
    awaited: approval.status === 'pending' ? awaited : null,
  }
}
