import type { Template } from '../../expression/types.js'
import type { Plan } from '../plan.js'
import type { Resources } from '../resources.js'
import { Fitter } from './fit.js'
import { typeFromSchema } from './from-schema.js'
import { at, inferTemplate, type Site } from './infer.js'
import { ANY, type Type } from './type.js'

type Signature = { input: Type; output: Type }

const UNKNOWN: Signature = { input: ANY, output: ANY }
/** Of subgraphs inside one another. */
const MAX_DEPTH = 20

/** What the tools and subgraphs of one upload take and give. */
export class Signatures {
  private readonly tools: Map<string, Signature> = new Map()
  private readonly graphs: Map<string, Signature> = new Map()
  private readonly fitter: Fitter = new Fitter()
  private depth: number = 0

  constructor(
    private readonly resources: Resources,
    private readonly outputOf: (plan: Plan, signatures: Signatures) => Type,
  ) {}

  ofTool(name: string): Signature {
    const spec = this.resources.tool(name)
    const signature = this.tools.get(name) ?? {
      input: typeFromSchema(spec?.accepts ?? spec?.input),
      output: typeFromSchema(spec?.output),
    }
    this.tools.set(name, signature)
    return signature
  }

  ofGraph(name: string): Signature {
    const plan = this.resources.subgraph(name)?.plan
    if (plan && !this.graphs.has(name) && this.depth < MAX_DEPTH) {
      this.depth++
      this.graphs.set(name, { input: typeFromSchema(plan.input), output: this.outputOf(plan, this) })
      this.depth--
    }
    return this.graphs.get(name) ?? UNKNOWN
  }

  /** Gives the template's type, and reports where that cannot be what `taker` wants. */
  pass(template: Template, wanted: Type, taker: string, site: Site): Type {
    const given = inferTemplate(template, site)
    // Only a subgraph's output matters here. Its faults were for its own upload to report.
    const misfits = this.depth > 0 ? [] : this.fitter.misfits(given, wanted, { taker, at: [] })
    for (const misfit of misfits) site.findings.add(at(site, ...misfit.at), misfit)
    return given
  }
}
