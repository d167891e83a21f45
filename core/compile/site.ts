import { ExpressionError } from '../expression/errors.js'
import { FUNCTION_NAMES } from '../expression/parse.js'
import { distinctReads, readsOf } from '../expression/reads.js'
import { mapStrings, parseCondition, parseTemplate } from '../expression/template.js'
import type { Expression, Read, Template } from '../expression/types.js'
import { type Json, own } from '../values/json.js'
import type { Path } from '../values/path.js'
import type { Target } from './plan.js'
import type { Report } from './report.js'
import { suggest } from './suggest.js'

/** The names that the file declares, even where the declaration itself is faulty. */
export type Declared = { nodes: Set<string>; maps: Set<string>; state: Set<string> }
type LocatedRead = { read: Read; path: Path }
export type LocatedTarget = { target: Target; path: Path }
/** What compiling a part of the file turns up besides the part itself. */
export type Found = { reads: LocatedRead[]; targets: LocatedTarget[] }

const AVAILABLE_IN: Record<string, string> = {
  nodes: 'in nodes and in `output`',
  errors: 'in nodes and in `output`',
  state: 'in nodes and in `output`',
  visit: 'in nodes',
  feedback: 'in nodes',
  item: "in a map's body, and in the `feedback` of a send-back to a map",
  index: "in a map's body, and in the `feedback` of a send-back to a map",
  output: 'in `checks` and `writes`',
  calls: 'in `checks`, `writes` and `rules`',
  result: "in a tool check, outside its `args`, and in a tool node's `undo`",
  error: 'in `onError` and `onReject`',
  args: "in the `gate` of a tool or agent node, and in a tool node's `undo`",
  tool: 'in the `gate` of a tool or agent node',
}

/** A place in the file, with the variables that expressions may use there. */
export class SourceSite {
  constructor(
    readonly report: Report,
    readonly declared: Declared,
    readonly path: Path,
    private readonly variables: string[],
    readonly found: Found = { reads: [], targets: [] },
    private readonly confinement?: string,
  ) {}

  at(...steps: Path): SourceSite {
    return new SourceSite(
      this.report,
      this.declared,
      [...this.path, ...steps],
      this.variables,
      this.found,
      this.confinement,
    )
  }

  seeing(...variables: string[]): SourceSite {
    return new SourceSite(
      this.report,
      this.declared,
      this.path,
      [...this.variables, ...variables],
      this.found,
      this.confinement,
    )
  }

  /** The same place, but what is read and targeted there is collected in a new `found`. */
  apart(): SourceSite {
    return new SourceSite(this.report, this.declared, this.path, this.variables, undefined, this.confinement)
  }

  /** Like `apart`, with no variables but these. `remedy` is shown to an author who reads any other. */
  confinedTo(variables: string[], remedy: string): SourceSite {
    return new SourceSite(this.report, this.declared, this.path, variables, undefined, remedy)
  }

  /** Takes over another site's reads, as far as they can be resolved without the `hidden` variables. */
  adopt({ found }: SourceSite, ...hidden: string[]): void {
    for (const { read, path } of found.reads) {
      const kept = restrict(read, (variable) => !hidden.includes(variable))
      if (kept) this.found.reads.push({ read: kept, path })
    }
  }

  reads(variables: string[]): Read[] {
    return distinctReads(
      this.found.reads.flatMap(({ read }) => {
        const kept = restrict(read, (variable) => variables.includes(variable))
        return kept ? [kept] : []
      }),
    )
  }

  error(message: string, remedy: string): void {
    this.report.error(this.path, message, remedy)
  }

  template(value: Json): Template {
    return mapStrings(value, (text, path) => this.at(...path).text(text))
  }

  /** The template of a field that may be left out. */
  field(name: string, value: Json | undefined): Template | undefined {
    return value === undefined ? undefined : this.at(name).template(value)
  }

  expression(source: string | boolean): Expression {
    const parsed = this.attempt(() => parseCondition(String(source)))
    if (parsed !== undefined) this.check(parsed)
    return parsed ?? 'true'
  }

  /** Whether a node has this id. If none has, that is reported. */
  namesNode(id: string, alternatives: string[] = []): boolean {
    if (this.declared.nodes.has(id)) return true
    this.report.incomplete = true
    if (this.report.isFull) return false
    const hyphenated = [...this.declared.nodes].find((known) => known.startsWith(`${id}-`))
    if (hyphenated)
      this.error(
        `unknown node "${id}"`,
        `did you mean "${hyphenated}"? An expression reads it as nodes['${hyphenated}']`,
      )
    else this.report.unknown(this.path, 'node', id, [...alternatives, ...this.declared.nodes])
    return false
  }

  namesState(key: string): boolean {
    if (this.declared.state.has(key)) return true
    this.report.unknown(this.path, 'state key', key, this.declared.state, 'declare it under `state`, with a reducer')
    return false
  }

  private text(text: string): Template {
    const template = this.attempt(() => parseTemplate(text)) ?? { expression: 'null' }
    const parts = 'text' in template ? template.text : [template]
    for (const part of parts) if (typeof part === 'object' && 'expression' in part) this.check(part.expression)
    return template
  }

  check(expression: Expression): void {
    for (const read of this.attempt(() => readsOf(expression)) ?? []) {
      if (this.allows(read)) this.found.reads.push({ read, path: this.path })
    }
  }

  private allows([variable, key]: Read): boolean {
    if (!this.variables.includes(variable)) {
      const home = own(AVAILABLE_IN, variable)
      if (this.confinement) this.error(`\`${variable}\` is not available here`, this.confinement)
      else if (home) this.error(`\`${variable}\` is not available here`, `it can be read ${home}`)
      else if (this.declared.nodes.has(variable))
        this.error(`unknown variable "${variable}"`, `did you mean "nodes.${variable}"?`)
      else this.report.unknown(this.path, 'variable', variable, this.variables)
      return false
    }
    if (variable === 'run' && typeof key === 'string' && key !== 'id')
      this.report.unknown(this.path, 'field of run', key, ['id'])
    if (variable !== 'nodes' && variable !== 'errors' && variable !== 'state') return true
    if (typeof key === 'string') return variable === 'state' ? this.namesState(key) : this.namesNode(key)
    this.report.incomplete = true
    this.error(
      `\`${variable}\` must be followed by a literal name`,
      `write ${variable}.name or ${variable}['name'], so that the order of nodes is known before a run`,
    )
    return false
  }

  private attempt<T>(parse: () => T): T | undefined {
    try {
      return parse()
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error
      const unknown = /there is no function "(\w+)"$/.exec(error.message)?.[1]
      const manual = 'see docs/expressions.md for the syntax and the functions'
      this.report.incomplete = true
      this.error(`bad expression ${error.message}`, (unknown && suggest(unknown, FUNCTION_NAMES, manual)) ?? manual)
      return undefined
    }
  }
}

/** Cuts a chain before its first step that uses another variable: what is left covers whatever that step picks. */
function restrict([variable, ...steps]: Read, keeps: (variable: string) => boolean): Read | undefined {
  if (!keeps(variable)) return undefined
  const cut = steps.findIndex((step) => Array.isArray(step) && restrict(step, keeps)?.length !== step.length)
  return [variable, ...(cut < 0 ? steps : steps.slice(0, cut))]
}
