import type { Json } from '../values/json.js'
import { Fault } from './errors.js'
import { checkDepth, type Meter } from './meter.js'
import { join } from './strings.js'
import type { Builtin } from './term.js'
import { asInteger, asList, asNumber, asString, compare, exact, identity, print } from './values.js'

function onList(least: number, most: number, run: (list: Json[], rest: Json[], meter: Meter) => Json): Builtin {
  return {
    arity: [least, most],
    run([list, ...rest], meter) {
      meter.spend(asList(list).length)
      return run(asList(list), rest, meter)
    },
  }
}

function flattenInto(flat: Json[], list: Json[], levels: number, meter: Meter): Json[] {
  meter.spend(list.length)
  for (const item of list) {
    if (levels > 0 && Array.isArray(item)) flattenInto(flat, item, levels - 1, meter)
    else flat.push(item)
  }
  return flat
}

function extreme(sign: 1 | -1): Builtin {
  return {
    arity: [1, 32],
    run(args, meter) {
      const candidates = args.length === 1 ? asList(args[0]) : args
      if (candidates.length === 0) throw new Fault('the list is empty', 'missing')
      return candidates.reduce((best, item) => (sign * compare(item, best, meter) > 0 ? item : best))
    },
  }
}

export const LIST_FUNCTIONS: Record<string, Builtin> = {
  sum: onList(1, 1, (list) => list.reduce<number>((total, item) => exact(total + asNumber(item)), 0)),
  min: extreme(-1),
  max: extreme(1),
  sort: onList(1, 1, (list, _, meter) => list.toSorted((a, b) => compare(a, b, meter))),
  reverse: onList(1, 1, (list) => list.toReversed()),
  distinct: onList(1, 1, (list, _, meter) => {
    const seen = new Set<string>()
    return list.filter((item) => seen.size < seen.add(identity(item, meter)).size)
  }),
  flatten: onList(1, 2, (list, [levels = 1], meter) => {
    checkDepth(asInteger(levels))
    return flattenInto([], list, asInteger(levels), meter)
  }),
  join: onList(1, 2, (list, [separator = ''], meter) => {
    const parts = list.map((item) => (typeof item === 'string' ? item : print(item, meter)))
    return join(parts, asString(separator), meter)
  }),
  slice: {
    arity: [2, 3],
    run([list, start, end], meter) {
      const part = asList(list).slice(asInteger(start), end === undefined ? undefined : asInteger(end))
      meter.spend(part.length)
      return part
    },
  },
  range: {
    arity: [1, 1],
    run([count], meter) {
      const length = Math.max(0, asInteger(count))
      meter.spend(length * 2)
      return Array.from({ length }, (_, index) => index)
    },
  },
}
