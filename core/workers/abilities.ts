import type { Catalogue, ToolDefinition } from '../contract/tool.js'
import { higherRisk } from '../gate/risk.js'

/** Something that a call needs of its worker. `reconcile` is that of the tool with this name. */
export type Need = { kind: 'tool' | 'model' | 'function' | 'reconcile'; name: string }

export const abilityFor = ({ kind, name }: Need): string => `${kind}:${name}`

export function abilitiesOf(
  { tools, models, functions = [] }: Catalogue,
  own: Pick<ToolDefinition, 'name' | 'reconcile'>[],
): string[] {
  const needs = [
    ...tools.map(({ name }): Need => ({ kind: 'tool', name })),
    ...models.map(({ name }): Need => ({ kind: 'model', name })),
    ...functions.map(({ name }): Need => ({ kind: 'function', name })),
    ...own.flatMap(({ name, reconcile }): Need[] => (reconcile ? [{ kind: 'reconcile', name }] : [])),
  ]
  return needs.map(abilityFor).sort()
}

/** What several workers can do together. Where they differ the last one wins, but never by lowering a risk. */
export function mergeCatalogues(catalogues: Catalogue[]): Catalogue {
  const tools = new Map<string, Catalogue['tools'][number]>()
  for (const tool of catalogues.flatMap((each) => each.tools))
    tools.set(tool.name, { ...tool, risk: higherRisk(tool.risk, tools.get(tool.name)?.risk ?? 'read') })
  const models = new Map(catalogues.flatMap((each) => each.models).map((model) => [model.name, model]))
  const functions = new Map(catalogues.flatMap((each) => each.functions ?? []).map((spec) => [spec.name, spec]))
  return {
    tools: [...tools.values()],
    models: [...models.values()],
    functions: [...functions.values()],
    policies: catalogues.at(-1)?.policies ?? [],
  }
}
