import { suggest } from '../../core/compile/suggest.js'
import { isJsonObject, type Json, own } from '../../core/values/json.js'
import { UsageError } from '../exit.js'
import { parseJson } from './data.js'

const OPENINGS = ['additionalProperties', 'patternProperties', 'allOf', 'anyOf', 'oneOf', 'if', '$ref']

export function propertyOf(schema: Json | undefined, name: string): Json | undefined {
  return isJsonObject(schema) && isJsonObject(schema.properties) ? own(schema.properties, name) : undefined
}

/** zod writes a nullable field as `anyOf`. A schema that names no type takes text. */
function typesOf(schema: Json): string[] {
  if (!isJsonObject(schema)) return ['string']
  const { type, anyOf, oneOf, const: only } = schema
  if (type !== undefined) return [type].flat().map(String)
  const alternatives = anyOf ?? oneOf
  if (Array.isArray(alternatives)) return [...new Set(alternatives.flatMap(typesOf))]
  return [only === undefined ? 'string' : only === null ? 'null' : typeof only]
}

/** What was typed stays text unless the schema wants something else, so a postcode keeps its leading zero. */
export function typedBy(schema: Json | undefined, text: string, source: string): Json {
  if (!isJsonObject(schema)) return text
  const types = typesOf(schema)
  if (types.includes('string')) {
    const options = Array.isArray(schema.enum) ? schema.enum : []
    const other = options.includes(text) ? undefined : options.find((option) => JSON.stringify(option) === text)
    return other === undefined ? text : other
  }
  try {
    return parseJson(text, source).value
  } catch (error) {
    if (!(error instanceof UsageError) || !error.message.includes('not valid JSON')) throw error
    throw new UsageError(`${source} has to be ${types.join(' or ')}, written as in JSON, and is "${text}".`)
  }
}

/**
 * Splits `name=value`. Most schemas let an unlisted field pass, so a misspelt name would leave the real field as it
 * was without a word: it has to be in the schema or among `present`, unless the schema invites others.
 */
export function fieldOf(pair: string, flag: string, schema: Json | undefined, present: string[]): [string, string] {
  const [name, text] = splitPair(pair, flag)
  if (!isJsonObject(schema) || !isJsonObject(schema.properties)) return [name, text]
  const known = [...new Set([...Object.keys(schema.properties), ...present])]
  if (known.length === 0 || known.includes(name) || OPENINGS.some((keyword) => schema[keyword])) return [name, text]
  throw new UsageError(`${flag} ${name}: there is no such field (${suggest(name, known)})`)
}

function splitPair(pair: string, flag: string): [name: string, text: string] {
  const at = pair.indexOf('=')
  if (at < 1) throw new UsageError(`${flag} takes name=value, not "${pair}".`)
  return [pair.slice(0, at), pair.slice(at + 1)]
}
