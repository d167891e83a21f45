// JavaScript takes any object for true without asking it, so `if (reference)` would take one branch in every run.
// Only the source shows that, and only the source shows that a function for the workers has captured a reference.

import { type AnyNode, type Program, parse } from 'acorn'
import { fullAncestor } from 'acorn-walk'
import { analyze } from 'eslint-scope'
import { abridge } from '../../core/values/text.js'
import * as expressions from './expressions.js'
import { AS_VALUE, BRANCH_REMEDY, CAPTURE_REMEDY } from './reference.js'

const MAKERS = Object.keys(expressions)
const COMPARISONS = ['===', '!==', '==', '!=']

/** A method's text is no expression by itself. A bound or native function has no text to go by. */
function parseFunction(written: CallableFunction): { source: string; program: Program } | undefined {
  for (const source of [`(${written})`, `({${written}})`]) {
    try {
      const lenient = { allowImportExportEverywhere: true, allowSuperOutsideMethod: true, checkPrivateFields: false }
      return { source, program: parse(source, { ecmaVersion: 'latest', ranges: true, ...lenient }) }
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error
    }
  }
  return undefined
}

/** Transpilers write an imported `eq` as `(0, belay.eq)`. */
function nameOf(callee: AnyNode | undefined): string {
  if (callee?.type === 'SequenceExpression') return nameOf(callee.expressions.at(-1))
  if (callee?.type === 'MemberExpression') return nameOf(callee.property)
  return callee?.type === 'Identifier' ? callee.name : ''
}

/** The parts of a node whose truth or identity JavaScript asks for. */
function testedBy(node: AnyNode): (AnyNode | null | undefined)[] {
  if ('test' in node) return [node.test]
  if (node.type === 'SwitchStatement') return [node.discriminant]
  if (node.type === 'LogicalExpression') return [node.left]
  if (node.type === 'UnaryExpression' && ['!', 'typeof'].includes(node.operator)) return [node.argument]
  if (node.type === 'CallExpression' && ['Boolean', 'isArray'].includes(nameOf(node.callee))) return node.arguments
  if (node.type === 'AssignmentPattern') return [node.left]
  return node.type === 'BinaryExpression' && COMPARISONS.includes(node.operator) ? [node.left, node.right] : []
}

/** A test of `flag && reference` is one of the reference too. */
function outcomesOf(node: AnyNode | null | undefined): AnyNode[] {
  if (node?.type === 'LogicalExpression') return outcomesOf(node.right)
  if (node?.type === 'ConditionalExpression') return [node.consequent, node.alternate].flatMap(outcomesOf)
  return node ? [node] : []
}

/** Tells which expressions in a function are sure to be references, given that its parameters are or hold them. */
class References {
  /** What each use of a variable stands for: a parameter, or the value that it was declared with and keeps. */
  private readonly origins: Map<unknown, AnyNode | 'parameter'> = new Map()
  private readonly declarations: Map<unknown, number> = new Map()

  constructor(program: Program) {
    const { scopes } = analyze(program as never, { ecmaVersion: 2022, sourceType: 'module' })
    const outermost = scopes.find(({ type }) => type === 'function')
    for (const { defs, references, scope } of scopes.flatMap(({ variables }) => variables)) {
      const [definition] = defs
      if (definition === undefined || references.some((use) => use.isWrite() && !use.init)) continue
      const isParameter = definition.type === 'Parameter' && scope === outermost
      const origin = isParameter ? 'parameter' : definition.type === 'Variable' && (definition.node.init as AnyNode)
      if (!origin) continue
      for (const { identifier } of references) {
        this.origins.set(identifier, origin)
        this.declarations.set(identifier, definition.name.range?.[0] ?? 0)
      }
    }
  }

  isDeclaredOutside(identifier: AnyNode, { start }: AnyNode): boolean {
    return (this.declarations.get(identifier) ?? start) < start
  }

  has(node: AnyNode | null | undefined): boolean {
    switch (node?.type) {
      case 'Identifier': {
        const origin = this.origins.get(node)
        // A declaration that reads itself would otherwise be followed for ever.
        return origin === 'parameter' || (origin !== undefined && !isWithin(node, origin) && this.has(origin))
      }
      case 'MemberExpression':
        return this.has(node.object)
      case 'ChainExpression':
        return this.has(node.expression)
      case 'CallExpression':
        return this.has(node.callee) || this.isMade(node.callee, node.arguments)
      case 'TaggedTemplateExpression':
        return this.isMade(node.tag, node.quasi.expressions)
      default:
        return false
    }
  }

  private isMade(maker: AnyNode, operands: AnyNode[]): boolean {
    return MAKERS.includes(nameOf(maker)) && operands.some((operand) => this.has(operand))
  }
}

const isWithin = (inner: AnyNode, outer: AnyNode): boolean => inner.start >= outer.start && inner.end <= outer.end

function misuseIn(callback: CallableFunction, onWorkers: Set<string>): string | undefined {
  const { source = '', program } = parseFunction(callback) ?? {}
  if (program === undefined) return undefined
  const references = new References(program)
  const textOf = ({ start, end }: AnyNode): string => source.slice(start, end)
  const shown = (node: AnyNode): string => `\`${abridge(textOf(node).replace(/\s+/g, ' '), 100)}\``
  let found: string | undefined
  fullAncestor(program, (node, _, ancestors) => {
    if (node.type === 'Identifier' && references.has(node)) {
      const code = ancestors.find((each) => each.type.includes('Function') && onWorkers.has(textOf(each)))
      if (code && references.isDeclaredOutside(node, code))
        found ??= `the function ${shown(code)} runs on a worker, where ${shown(node)} has no value. ${CAPTURE_REMEDY}`
    }
    const tested = testedBy(node)
      .flatMap(outcomesOf)
      .find((part) => references.has(part))
    if (tested) found ??= `${shown(node)} tests the reference ${shown(tested)}, which ${AS_VALUE}. ${BRANCH_REMEDY}`
  })
  return found
}

/** `callbacks` have been given references, and `code` is to run on workers. */
export function refuseMisuse(graph: string, callbacks: Iterable<CallableFunction>, code: CallableFunction[]): void {
  const onWorkers = new Set(code.map(String))
  for (const callback of callbacks) {
    const misuse = misuseIn(callback, onWorkers)
    if (misuse !== undefined) throw new Error(`In the graph "${graph}", ${misuse}`)
  }
}
