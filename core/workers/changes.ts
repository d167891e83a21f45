// What workers with another config would mean for runs that are under way.

import type { Dependencies, RunGroup } from '../contract/dependencies.js'
import type { Catalogue } from '../contract/tool.js'
import { higherRisk } from '../gate/risk.js'
import { matchesGlob } from '../values/glob.js'
import { canonicalJson, type JsonObject } from '../values/json.js'

export type Change = {
  kind: 'tool removed' | 'model removed' | 'function removed' | 'input' | 'risk' | 'policies'
  name: string
}

function policiesOn(name: string, policies: JsonObject[]): string {
  return canonicalJson(policies.filter(({ tool }) => matchesGlob(String(tool), name)))
}

/** `policies` are those that hold now. */
export function changesFor(
  { tools, models, functions = [] }: RunGroup,
  policies: Dependencies['policies'],
  next: Catalogue,
): Change[] {
  const changes: Change[] = []
  for (const { name, risk, input } of tools) {
    const tool = next.tools.find((each) => each.name === name)
    if (tool === undefined) {
      changes.push({ kind: 'tool removed', name })
      continue
    }
    if (canonicalJson(tool.input) !== canonicalJson(input)) changes.push({ kind: 'input', name })
    // A run keeps the risk that it pinned, unless the new one is higher.
    if (higherRisk(risk, tool.risk) !== risk) changes.push({ kind: 'risk', name })
    if (policiesOn(name, next.policies) !== policiesOn(name, policies)) changes.push({ kind: 'policies', name })
  }
  for (const name of models)
    if (!next.models.some((each) => each.name === name)) changes.push({ kind: 'model removed', name })
  for (const name of functions)
    if (!next.functions?.some((each) => each.name === name)) changes.push({ kind: 'function removed', name })
  return changes
}
