// Puts what the server refused beside its field, in words for someone who has never seen a schema.

import { isWithin, listOr, partOf, textOf } from '../../json.js'
import type { JsonObject, ProblemDetail } from '../../types.js'
import type { Draft } from './draft.js'
import { describePattern } from './pattern-words.js'
import type { DraftAtPath } from './reading.js'

const WEB_ADDRESS = 'a whole web address, such as https://example.com/page'
const FORMATS = {
  email: 'an e-mail address, such as name@example.com',
  uri: WEB_ADDRESS,
  url: WEB_ADDRESS,
  hostname: "a host's name, such as example.com",
  ipv4: 'an IP address, such as 192.0.2.1',
  ipv6: 'an IP address, such as 2001:db8::1',
  uuid: 'an id such as 123e4567-e89b-42d3-a456-426614174000',
  date: 'a date, such as 2031-04-09',
  time: 'a time with its zone, such as 14:30:00Z',
  'date-time': 'a date and a time, such as 2031-04-09T14:30:00Z',
  duration: 'a length of time, such as P3D for three days or PT30M for half an hour',
}
/** What a validator says, as opposed to the sentence of a policy, a rule or a tool's author. */
const OF_VALIDATOR =
  /^(must |is required$|is not a known field$|property name must|boolean schema is false|Invalid (input|string|option|key)\b|Unrecognized key)/
const VAGUE = 'This is not accepted as it is. Check that its parts go together.'

/** The empty name stands for the whole request. */
export function isUnder(path: string, name: string): boolean {
  return name === '' || isWithin(path, name)
}

function howToWrite({ format, pattern, examples }: JsonObject): string {
  const [example] = listOr(examples)
  const wanted = partOf(FORMATS, textOf(format)) ?? describePattern(textOf(pattern))
  const how = wanted === undefined ? 'This is not written in the way that is expected.' : `Write ${wanted}.`
  return example === undefined ? how : `${how} For example: ${textOf(example)}`
}

/** Undefined where a validator's message cannot be pinned on this control. */
function plainWords(
  { message, remedy }: ProblemDetail,
  { draft, inUnion }: DraftAtPath,
  isExact: boolean,
): string | undefined {
  if (!OF_VALIDATOR.test(message)) return remedy ? `${message} (${remedy})` : message
  if (!isExact) return undefined
  const { schema } = draft.shape
  const names = (keyword: string): boolean =>
    message.includes(`must match ${keyword}`) &&
    (inUnion ? message.includes(textOf(schema[keyword] ?? null).slice(0, 200)) : true)
  if (names('pattern') || names('format')) return howToWrite(schema)
  if (message.includes('duplicate items') && schema.uniqueItems) return 'The same item is here twice.'
  if (inUnion) return undefined
  if (message === 'is required') return 'Fill this in.'
  if (message === 'is not a known field') return 'No such field is expected. Remove it.'
  return undefined
}

function nearest(places: Map<string, DraftAtPath>, path: string): [string, DraftAtPath] | undefined {
  return [...places].filter(([name]) => isUnder(path, name)).sort(([a], [b]) => b.length - a.length)[0]
}

/** A draft is replaced when it is edited, so each message goes as soon as its field is changed. */
export function placeRefusals(places: Map<string, DraftAtPath>, problems: ProblemDetail[]): Map<Draft, string> {
  const [clear, vague] = [new Map<Draft, string>(), new Map<Draft, string>()]
  for (const problem of problems) {
    const [path, place] = nearest(places, problem.path) ?? []
    if (place === undefined) continue
    const words = plainWords(problem, place, path === problem.path)
    if (words !== undefined) clear.set(place.draft, clear.get(place.draft) ?? words)
    else if (!place.inUnion || /anyOf|oneOf/.test(problem.message)) vague.set(place.draft, VAGUE)
  }
  return clear.size > 0 ? clear : vague
}
