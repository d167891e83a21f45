import type { Catalogue, ToolSpec } from '../contract/tool.js'
import { isGlob, matchesGlob } from '../values/glob.js'
import type { Plan, Step } from './plan.js'
import { stepsIn, type Use, usesIn, usesOf } from './uses.js'

export type Environment = {
  /** From the URL: fills a missing name, and must match a given one. */
  name?: string
  /** Without it, tools and models are not checked. */
  catalogue?: Catalogue
  /** Without it, subgraphs are not checked. */
  graphs?: (name: string) => Plan | undefined
  /** For suggestions. */
  graphNames?: string[]
  /** True by default. */
  checksTypes?: boolean
}

/** Answers questions about the tools, models and graphs that one upload can reach. */
export class Resources {
  private readonly matches: Map<string, ToolSpec[]> = new Map()
  private readonly subgraphs: Map<string, { plan: Plan; uses: string[] } | undefined> = new Map()
  private readonly irreversibleGraphs: Map<Plan, boolean> = new Map()

  constructor(
    readonly name: string,
    readonly environment: Environment,
  ) {}

  /** Only an agent's list takes globs. */
  toolsFor({ name, by }: Pick<Use, 'name' | 'by'>): ToolSpec[] {
    if (by !== 'agent' && isGlob(name)) return []
    const tools =
      this.matches.get(name) ?? this.environment.catalogue?.tools.filter((tool) => matchesGlob(name, tool.name)) ?? []
    this.matches.set(name, tools)
    return tools
  }

  tool(name: string): ToolSpec | undefined {
    return this.toolsFor({ name, by: 'node' })[0]
  }

  /** Each graph that `names` lead to, with the way there. The one being uploaded is not followed into its old version. */
  reach(names: string[]): Map<string, string[]> {
    const ways = new Map(names.map((name) => [name, [name]]))
    for (const [name, way] of ways) {
      for (const next of this.subgraph(name)?.uses ?? []) if (!ways.has(next)) ways.set(next, [...way, next])
    }
    return ways
  }

  plansBehind(uses: Use[]): Plan[] {
    const names = uses.filter(({ kind }) => kind === 'graph').map(({ name }) => name)
    return [...this.reach(names).keys()].flatMap((name) => this.subgraph(name)?.plan ?? [])
  }

  subgraph(name: string): { plan: Plan; uses: string[] } | undefined {
    if (name !== this.name && !this.subgraphs.has(name)) {
      const plan = this.environment.graphs?.(name)
      this.subgraphs.set(name, plan && { plan, uses: usesOf(plan).graphs })
    }
    return this.subgraphs.get(name)
  }

  /** Whether an `allow` policy may let one of the step's own irreversible calls through without a person. */
  mayGoUnasked(outer: Step): boolean {
    const policies = this.environment.catalogue?.policies ?? []
    if (stepsIn(outer, []).some(({ step }) => step.type === 'tool' && step.gate)) return false
    return this.toolsCalledBy(outer).some(({ name, risk }) => {
      const matching = policies.filter(({ tool }) => matchesGlob(tool, name))
      const alwaysGated = matching.some((policy) => policy.gate && policy.if === undefined)
      return risk === 'irreversible' && !alwaysGated && matching.some(({ allow }) => allow)
    })
  }

  /** An `allow` policy does not change this: it spares a person the question, and the call still cannot be taken back. */
  mayBeIrreversible(step: Step): boolean {
    return (
      this.isIrreversibleItself(step) || this.plansBehind(usesIn(step, [])).some((plan) => this.hasIrreversible(plan))
    )
  }

  /** Whether the step, or a graph that it runs, may call a tool that is not known to be a `read`. */
  mayHaveEffect(step: Step): boolean {
    return (
      this.hasEffectItself(step) ||
      this.plansBehind(usesIn(step, [])).some(({ nodes }) => nodes.some((node) => this.hasEffectItself(node)))
    )
  }

  private hasEffectItself(step: Step): boolean {
    if (!this.environment.catalogue) return usesIn(step, []).some(({ kind, by }) => kind !== 'model' && by !== 'check')
    return this.toolsCalledBy(step).some(({ risk }) => risk !== 'read') || this.isIrreversibleItself(step)
  }

  private hasIrreversible(plan: Plan): boolean {
    const answer = this.irreversibleGraphs.get(plan) ?? plan.nodes.some((node) => this.isIrreversibleItself(node))
    this.irreversibleGraphs.set(plan, answer)
    return answer
  }

  private isIrreversibleItself(outer: Step): boolean {
    const risks = stepsIn(outer, []).map(({ step }) => step.gate?.risk)
    if (risks.some((risk) => risk && 'literal' in risk && risk.literal === 'irreversible')) return true
    const raising = this.environment.catalogue?.policies.filter(({ gate }) => gate?.risk === 'irreversible') ?? []
    return this.toolsCalledBy(outer).some(
      ({ name, risk }) => risk === 'irreversible' || raising.some(({ tool }) => matchesGlob(tool, name)),
    )
  }

  /** The tools of the step's own work, which leaves out those of its checks and its undo. */
  private toolsCalledBy(outer: Step): ToolSpec[] {
    return usesIn(outer, []).flatMap((use) =>
      use.kind === 'tool' && (use.by === 'node' || use.by === 'agent') ? this.toolsFor(use) : [],
    )
  }
}
