import { plural } from '../../format.js'

/** Each as one, and as several. */
const CLASSES: Record<string, [string, string]> = {
  '\\d': ['digit', 'digits'],
  '[0-9]': ['digit', 'digits'],
  '[A-Z]': ['capital letter', 'capital letters'],
  '[a-z]': ['small letter', 'small letters'],
  '[A-Za-z]': ['letter', 'letters'],
  '[a-zA-Z]': ['letter', 'letters'],
  '[A-Z0-9]': ['capital letter or digit', 'capital letters or digits'],
  '[a-z0-9]': ['small letter or digit', 'small letters or digits'],
  '[A-Za-z0-9]': ['letter or digit', 'letters or digits'],
  '[a-zA-Z0-9]': ['letter or digit', 'letters or digits'],
}
const PIECE = /(\\d|\[[^\]]+\])(\+|\{\d+(?:,\d*)?\})?|((?:[\p{L}\d _:/@#-]|\\[.+/-])+)/guy

function counted([one, several]: [string, string], quantifier = '{1}'): string {
  const [least = '1', most] = quantifier === '+' ? ['1', ''] : quantifier.slice(1, -1).split(',')
  if (most === undefined) return least === '1' ? plural(1, one) : `${least} ${several}`
  return most === '' ? `${least} or more ${several}` : `${least} to ${most} ${several}`
}

/** `^INV-\d{4}$` reads “INV-”, then 4 digits. Undefined for a pattern that is more than such a row of pieces. */
export function describePattern(pattern: string): string | undefined {
  const body = /^\^(.+)\$$/.exec(pattern)?.[1] ?? ''
  const pieces = [...body.matchAll(PIECE)]
  if (body === '' || pieces.map(([whole]) => whole).join('') !== body) return undefined
  const words = pieces.map(([, name = '', quantifier, literal]) => {
    const nouns = CLASSES[name]
    return literal === undefined ? nouns && counted(nouns, quantifier) : `“${literal.replaceAll('\\', '')}”`
  })
  return words.includes(undefined) ? undefined : words.join(', then ')
}
