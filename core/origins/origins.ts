// Where each number and id in a call's arguments came from.

import { withDefaults } from '../computations/input-defaults.js'
import type { Origin, Origins, Source } from '../contract/origin.js'
import { ExpressionError } from '../expression/evaluate.js'
import type { JsonObject } from '../values/json.js'
import { formatPath, valueAt } from '../values/path.js'
import { abridge } from '../values/text.js'
import { OutOfAllowance } from './finder.js'
import { type Found, PERSON, UNKNOWN } from './search.js'
import { type Mention, mentionsIn, tokenOf, wordsIn } from './tokens.js'
import type { Sought } from './trace.js'

const MOST_VALUES = 100
const LONGEST_VALUE = 200
const DEFAULT: Source = { from: 'default' }

function listed({ path, value }: Mention): Pick<Origin, 'path' | 'value'> {
  return { path: formatPath(path), value: typeof value === 'string' ? abridge(value, LONGEST_VALUE) : value }
}

/** `args` are what the tool's `schema` made of `given`. */
type Reading = { args: JsonObject; given: JsonObject; schema: JsonObject }

export async function traceArguments(
  { args, given, schema }: Reading,
  trace: (sought: Sought) => Promise<Found>,
): Promise<Origins> {
  const mentions = mentionsIn(args)
  const filledIn = withDefaults(schema, given)
  const sourceOf = async ({ path, value }: Mention): Promise<Source> => {
    const written = valueAt(given, path)
    if (written === undefined && valueAt(filledIn, path) !== undefined) return DEFAULT
    // If the schema has made another value of it, such as cents, what counts is the one that was written.
    const words = typeof written === 'string' || typeof written === 'number' ? wordsIn(String(written)) : []
    const [word = value] = words.length === 1 ? words : []
    try {
      return (await trace({ token: tokenOf(word), path })) ?? { from: 'nowhere' }
    } catch (error) {
      if (error instanceof OutOfAllowance || error instanceof ExpressionError) return UNKNOWN
      throw error
    }
  }
  const values: Origin[] = []
  for (const mention of mentions.slice(0, MOST_VALUES))
    values.push({ ...listed(mention), ...(await sourceOf(mention)) })
  return { values, omitted: mentions.length - values.length }
}

/**
 * What a person has left alone keeps its origin, also where it has moved in a list, and the rest is theirs. It is not
 * looked for in the run, or an approver could learn what the run holds by guessing.
 */
export function afterEdit(
  before: { args: JsonObject; origins: Origins },
  args: JsonObject,
  typed: JsonObject,
): Origins {
  const exactly = ({ path, value }: Pick<Origin, 'path' | 'value'>): string => `${path} ${tokenOf(value)}`
  const inAnyItem = ({ path, value }: Pick<Origin, 'path' | 'value'>): string =>
    exactly({ path: path.replace(/\[\d+\]/g, '[]'), value })
  const untraced = mentionsIn(before.args).map((mention) => ({ ...listed(mention), ...UNKNOWN }))
  const known = new Map<string, Source>()
  for (const { path, value, ...source } of [...untraced, ...before.origins.values])
    for (const keyOf of [exactly, inAnyItem]) known.set(keyOf({ path, value }), source)

  const mentions = mentionsIn(args)
  const values = mentions.slice(0, MOST_VALUES).map((mention) => {
    const value = listed(mention)
    const kept = known.get(exactly(value)) ?? known.get(inAnyItem(value))
    return { ...value, ...(kept ?? (valueAt(typed, mention.path) === undefined ? DEFAULT : PERSON)) }
  })
  return { values, omitted: mentions.length - values.length }
}

/** A path is made of a result's keys, which may be data that is not for everyone who decides. */
export function withoutPaths({ values, omitted }: Origins): Origins {
  return { values: values.map(({ at, ...origin }) => origin), omitted }
}
