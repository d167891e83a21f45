import { isJsonObject, type Json, own } from '../../core/json.js'
import { UsageError } from '../exit.js'
import { parseJson } from './data.js'

export function propertyOf(schema: Json | undefined, name: string): Json | undefined {
  return isJsonObject(schema) && isJsonObject(schema.properties) ? own(schema.properties, name) : undefined
}

/** What was typed stays text unless the schema wants something else, so a postcode keeps its leading zero. */
export function typedBy(schema: Json | undefined, text: string, source: string): Json {
  if (!isJsonObject(schema)) return text
  if (Array.isArray(schema.enum)) return schema.enum.find((option) => JSON.stringify(option) === text) ?? text
  const types = [schema.type ?? 'string'].flat()
  if (types.includes('string')) return text
  try {
    return parseJson(text, source).value
  } catch (error) {
    if (!(error instanceof UsageError) || !error.message.includes('not valid JSON')) throw error
    throw new UsageError(`${source} has to be ${types.join(' or ')}, written as in JSON, and is "${text}".`)
  }
}

export function splitPair(pair: string, flag: string): [name: string, text: string] {
  const at = pair.indexOf('=')
  if (at < 1) throw new UsageError(`${flag} takes name=value, not "${pair}".`)
  return [pair.slice(0, at), pair.slice(at + 1)]
}
