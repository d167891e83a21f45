// Word does not store the number of a clause. It counts as it shows the text, and the rest of a contract refers to that.

import type { Element } from '@xmldom/xmldom'
import { attribute, child, children, descendants } from './xml.js'

const ROMAN = { m: 1000, cm: 900, d: 500, cd: 400, c: 100, xc: 90, l: 50, xl: 40, x: 10, ix: 9, v: 5, iv: 4, i: 1 }

function roman(number: number): string {
  const [letters, value] = Object.entries(ROMAN).find(([, value]) => value <= number) ?? []
  return value === undefined ? '' : letters + roman(number - value)
}

function spell(number: number, format = 'decimal'): string {
  if (format === 'decimalZero') return String(number).padStart(2, '0')
  if (!/^(lower|upper)(Roman|Letter)$/.test(format) || number < 1 || number > 3999) return String(number)
  const letters = (): string => String.fromCharCode(97 + ((number - 1) % 26)).repeat(Math.ceil(number / 26))
  const text = format.endsWith('Roman') ? roman(number) : letters()
  return format.startsWith('upper') ? text.toUpperCase() : text
}

const byAttribute = (elements: Element[], name: string): Map<string | undefined, Element> =>
  new Map(elements.map((element) => [attribute(element, name), element]))

/** Gives the label of each paragraph in turn, such as `3.2`, `(a)` or `-`, if it has one. */
export function labeller(numbering?: Element, stylesheet?: Element): (paragraph: Element) => string | undefined {
  const lists = byAttribute(descendants(numbering, 'num'), 'numId')
  const definitions = byAttribute(descendants(numbering, 'abstractNum'), 'abstractNumId')
  const styles = byAttribute(descendants(stylesheet, 'style'), 'styleId')
  /** Lists with one definition count on from each other, unless one says where it starts. */
  const counters = new Map<Element, number[]>()
  const restarted = new Set<Element>()

  const setting = (owner: Element | undefined, name: string, depth = 0): string | undefined => {
    if (owner === undefined || depth > 20) return undefined
    const inherited = attribute(child(owner, 'pPr', 'pStyle') ?? child(owner, 'basedOn'))
    return attribute(child(owner, 'pPr', 'numPr', name)) ?? setting(styles.get(inherited), name, depth + 1)
  }
  const definitionOf = (list: Element | undefined): Element | undefined =>
    definitions.get(attribute(child(list, 'abstractNumId')))
  const atLevel = (owner: Element | undefined, level: number): Element | undefined =>
    children(owner).find((element) => attribute(element, 'ilvl') === String(level))

  return (paragraph) => {
    const list = lists.get(setting(paragraph, 'numId'))
    const link = styles.get(attribute(child(definitionOf(list), 'numStyleLink')))
    const definition = definitionOf(link ? lists.get(setting(link, 'numId')) : list)
    const level = Number(setting(paragraph, 'ilvl') ?? 0)
    if (definition === undefined || atLevel(definition, level) === undefined || level > 8) return undefined
    const rule = (at: number, name: string): Element | undefined =>
      child(child(atLevel(list, at), 'lvl') ?? atLevel(definition, at), name)
    const start = (at: number): number =>
      Number(attribute(child(atLevel(list, at), 'startOverride') ?? rule(at, 'start')) ?? 0)

    const counts = counters.get(definition) ?? []
    const restart = child(atLevel(list, level), 'startOverride')
    const last = restart && !restarted.has(restart) ? undefined : counts[level]
    if (restart) restarted.add(restart)
    const above = Array.from({ length: level }, (_, at) => counts[at] ?? start(at))
    const now = [...above, last === undefined ? start(level) : last + 1]
    counters.set(definition, now)

    const format = (at: number): string | undefined =>
      rule(level, 'isLgl') ? 'decimal' : attribute(rule(at, 'numFmt'))
    const label = attribute(rule(level, 'lvlText'))?.replace(/%(\d)/g, (_, digit) =>
      format(digit - 1) === 'none' ? '' : spell(now[digit - 1] ?? 0, format(digit - 1)),
    )
    return format(level) === 'bullet' ? `${'  '.repeat(level)}-` : label
  }
}
