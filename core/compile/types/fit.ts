// Whether a value of one type can ever be what another type asks for.

import { formatPath, type Path } from '../../values/path.js'
import { abridge } from '../../values/text.js'
import { suggest } from '../suggest.js'
import { namesIn, quoted, typoFor } from './fields.js'
import type { Finding } from './findings.js'
import {
  describeType,
  isAny,
  isScalar,
  type ListType,
  type MapType,
  type Scalar,
  type Type,
  type Variant,
  withoutNull,
} from './type.js'

/** `at` leads from the whole value to the part that does not fit. */
type Misfit = Finding & { at: Path }
/** `taker` names whatever asks for the value, such as a tool. */
type Position = { taker: string; at: Path }

const MAX_DEPTH = 32
/** For one graph. Types can share parts, so comparing them in full could take exponential time. */
const MAX_WORK = 200_000

const inside = ({ taker, at }: Position, step: string | number): Position => ({ taker, at: [...at, step] })
const doubtful = (misfits: Misfit[]): Misfit[] => misfits.map((misfit) => ({ ...misfit, certain: false }))
const badness = (misfits: Misfit[]): number => misfits.reduce((sum, { certain }) => sum + (certain ? MAX_WORK : 1), 0)

export class Fitter {
  private work: number = 0

  misfits(given: Type, wanted: Type, position: Position): Misfit[] {
    if (isAny(given) || isAny(wanted) || position.at.length > MAX_DEPTH || this.work > MAX_WORK) return []
    // One pair of variants that fits is enough. If none does, the closest says best what was meant.
    let closest: Misfit[] | undefined
    for (const offered of given.variants) {
      for (const asked of wanted.variants.filter(({ kind }) => kind === offered.kind)) {
        const misfits = this.ofOneKind(offered, asked, position)
        if (misfits.length === 0) return []
        if (closest === undefined || badness(misfits) < badness(closest)) closest = misfits
      }
    }
    closest ??= [mismatch(position, describeType(wanted), describeType(withoutNull(given)), conversion(given, wanted))]
    return given.tentative ? doubtful(closest) : closest
  }

  private ofOneKind(given: Variant, wanted: Variant, position: Position): Misfit[] {
    if (++this.work > MAX_WORK) return []
    if (given.kind === 'map' && wanted.kind === 'map') return this.ofMaps(given, wanted, position)
    if (given.kind === 'list' && wanted.kind === 'list') return this.ofLists(given, wanted, position)
    return isScalar(given) && isScalar(wanted) ? this.ofScalars(given, wanted, position) : []
  }

  private ofLists({ item, items }: ListType, wanted: ListType, position: Position): Misfit[] {
    this.work += items?.length ?? 0
    if (items) return items.flatMap((each, index) => this.misfits(each, wanted.item(), inside(position, index)))
    // An empty list fits whatever its items would have been.
    return doubtful(this.misfits(item(), wanted.item(), inside(position, 0)))
  }

  private ofMaps(given: MapType, wanted: MapType, position: Position): Misfit[] {
    this.work += given.fields.size + wanted.fields.size
    const { taker, at } = position
    const unused = namesIn([wanted]).filter((name) => !given.fields.has(name))
    const misfits: Misfit[] = []
    for (const [name, { type, required }] of given.fields) {
      if (!required) continue
      const here = inside(position, name)
      const listed = wanted.fields.get(name)
      const asked = listed?.type ?? wanted.rest
      if (asked) misfits.push(...this.misfits(type(), asked(), here))
      if (listed) continue
      this.work += unused.length
      if (this.work > MAX_WORK) break
      const typo = typoFor(name, unused)
      if (asked && typo === undefined) continue
      const remedy = typo ? `did you mean "${typo}"?` : (suggest(name, unused) ?? 'leave it out')
      const message = `${taker} ${asked ? 'lists' : 'takes'} no ${quoted(formatPath(here.at))}`
      misfits.push({ at: here.at, message, remedy, certain: !asked })
    }
    for (const [name, { required }] of wanted.fields) {
      if (!required || given.rest || given.fields.has(name)) continue
      const message = `${taker} requires ${quoted(formatPath([...at, name]))}`
      misfits.push({ at, message, remedy: 'add it', certain: true })
    }
    return misfits
  }

  private ofScalars(given: Scalar, { values: allowed, isWhole }: Scalar, position: Position): Misfit[] {
    if (given.values === undefined || given.kind === 'null') return []
    this.work += given.values.size
    const values = [...given.values]
    if (values.some((value) => (allowed?.has(value) ?? true) && (!isWhole || Number.isInteger(value)))) return []
    const shown = (list: unknown[]): string => abridge(list.map((value) => JSON.stringify(value)).join(' or '), 200)
    if (allowed === undefined) return [mismatch(position, 'a whole number', shown(values), 'int(x) drops the fraction')]
    this.work += allowed.size
    const remedy = suggest(String(values[0]), [...allowed].map(String), 'choose one of those')
    return [mismatch(position, shown([...allowed]), shown(values), remedy)]
  }
}

function mismatch(
  { taker, at }: Position,
  wanted: string,
  given: string,
  remedy: string = `give it ${wanted}`,
): Misfit {
  const part = at.length === 0 ? '' : ` as ${quoted(formatPath(at))}`
  return { at, message: `${taker} takes ${wanted}${part}, and this is ${given}`, remedy, certain: true }
}

function conversion(given: Type, wanted: Type): string | undefined {
  const may = ({ variants }: Type, kind: Variant['kind']): boolean => variants.some((each) => each.kind === kind)
  if (may(wanted, 'string')) return 'put quotes around a literal, or string(…) around an expression'
  if (may(wanted, 'number') && may(given, 'string')) return 'write a number without quotes, or read text with double(…)'
  return undefined
}
