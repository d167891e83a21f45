import { abridge } from '../../format.js'
import { textOf } from '../../json.js'
import { fieldNames } from '../schema.js'
import { fieldShape, type Kind, type Shape } from './shape.js'

const CAPITALS = /^(api|bcc|cc|csv|html|http|iban|id|ip|pdf|sku|sql|uri|url|usd|utc|uuid|vat)$/

/** `customer_id` and `customerId` both become "Customer ID". */
export function wordsOf(name: string): string {
  const words = name
    .replace(/(\p{Ll}|\d)(\p{Lu})|(\p{Lu})(\p{Lu}\p{Ll}{2})/gu, '$1$3 $2$4')
    .split(/[\s_-]+/)
    .filter(Boolean)
    .map((word) => (/^\p{Lu}\p{Ll}*$/u.test(word) && word.length > 1 ? word.toLowerCase() : word))
    .map((word) => (CAPITALS.test(word) ? word.toUpperCase() : word))
  return words.join(' ').replace(/^./u, (first) => first.toUpperCase()) || JSON.stringify(name)
}

export function labelOf({ schema }: Shape, name: string): string {
  return textOf(schema.title) || wordsOf(name)
}

const KIND_LABELS: Partial<Record<Kind, string>> = {
  text: 'Text',
  number: 'A number',
  date: 'A date',
  moment: 'A date and time',
  file: 'A file',
  lines: 'A list of texts',
  list: 'A list',
  choices: 'Several choices',
  map: 'Named fields',
}

/** A group goes by the field that tells it from the others, or else by all of its fields. */
export function variantLabel(variant: Shape): string {
  const { schema, kind, options } = variant
  if (schema.title) return textOf(schema.title)
  if (kind === 'choice') return abridge(options.map(({ label }) => label).join(' or '), 60)
  if (kind !== 'group') return KIND_LABELS[kind] ?? 'Anything else'
  const names = fieldNames(schema)
  const tag = names
    .map((name) => fieldShape(variant, name))
    .find((field) => field.kind === 'choice' && field.options.length === 1)
  return tag?.options[0] ? wordsOf(tag.options[0].label) : abridge(names.map(wordsOf).join(', '), 60)
}
