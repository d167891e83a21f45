// Which of the server's unfinished runs this folder's config would affect, were it deployed.

import type { Dependencies, RunGroup } from '../../core/contract/dependencies.js'
import { type Change, changesFor } from '../../core/workers/changes.js'
import { BelayError } from '../../sdk/client.js'
import { connect, hasAddress } from '../connect.js'
import type { Invocation } from '../invocation.js'
import { isUnlisted, type Project } from '../project/check.js'
import { type Finding, ok, problem, warning } from './finding.js'

const IDS_SHOWN = 10
const KEEP = 'Keep it in the config until they have ended, or cancel them.'

const FINDINGS: Record<Change['kind'], (runs: string, name: string) => Finding> = {
  'tool removed': (runs, name) => problem('runs', `this config lacks the tool ${name}, ${runs}`, KEEP),
  'model removed': (runs, name) => problem('runs', `this config lacks the model ${name}, ${runs}`, KEEP),
  'function removed': (runs, name) =>
    problem(
      'runs',
      `this config lacks the function ${name}, ${runs}`,
      'Keep a worker of the present config until they have ended, or fork them to the new version.',
    ),
  input: (runs, name) =>
    warning(
      'runs',
      `this config changes the input of ${name}, ${runs}`,
      'See that it still takes their arguments. A person is asked again if it reads them differently.',
    ),
  risk: (runs, name) =>
    warning('runs', `this config raises the risk of ${name}, ${runs}`, 'Expect gates on their further calls.'),
  policies: (runs, name) =>
    warning(
      'runs',
      `this config changes the policies on ${name}, ${runs}`,
      'Check that these suit their further calls. A new deny also stops a call that has been approved.',
    ),
}

const countOf = (groups: RunGroup[]): number => groups.reduce((sum, { runs }) => sum + runs, 0)

function describe(groups: RunGroup[]): string {
  const count = countOf(groups)
  const shown = groups.flatMap(({ graph, runIds }) => runIds.map((id) => `${id} (${graph})`)).slice(0, IDS_SHOWN)
  const more = count > shown.length ? [`and ${count - shown.length} more`] : []
  return [`which ${count} unfinished ${count === 1 ? 'run' : 'runs'} may call:`, ...shown, ...more].join('\n')
}

function compare({ groups, policies }: Dependencies, { inspection }: Project): Finding[] {
  // The model `default` may come from variables that only the workers have.
  const isUnknown = ({ kind, name }: Change): boolean =>
    (kind === 'model removed' && name === 'default') || (kind === 'tool removed' && isUnlisted(inspection, name))
  const affected = new Map<string, { change: Change; groups: RunGroup[] }>()
  for (const group of groups) {
    for (const change of changesFor(group, policies, inspection.catalogue).filter((each) => !isUnknown(each))) {
      const key = `${change.kind} ${change.name}`
      affected.set(key, { change, groups: [...(affected.get(key)?.groups ?? []), group] })
    }
  }
  if (affected.size === 0) return [ok('runs', `${countOf(groups)} unfinished, and this config affects none`)]
  return [...affected.values()].map(({ change, groups }) => FINDINGS[change.kind](describe(groups), change.name))
}

export async function checkRuns(invocation: Invocation, project: Project): Promise<Finding[]> {
  if (!hasAddress(invocation)) return []
  try {
    return compare(await connect(invocation).getDependencies(), project)
  } catch (error) {
    if (!(error instanceof BelayError)) throw error
    const remedy = error.status === 403 ? 'Give a key with the role admin.' : 'See what is said of the server below.'
    return [warning('runs', `they could not be compared with this config: ${error.message}`, remedy)]
  }
}
