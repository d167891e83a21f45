// Writes expressions as a person would, so that a graph has the same version as its YAML form.

type Written = { source: string; precedence: number }

export const [LOOSEST, OR, AND, RELATION, UNARY, PRIMARY] = [0, 1, 2, 3, 4, 5] as const

const OPEN = '${{'
const KEYWORDS = ['in', 'true', 'false', 'null']

/** In parentheses if it binds less tightly than its place needs. */
export function operand({ source, precedence }: Written, least: number): string {
  if (precedence >= least) return source
  // The line break ends any comment.
  return precedence === LOOSEST && source.includes('//') ? `(${source}\n)` : `(${source})`
}

/** Where commas or brackets already set it apart. */
export function item(written: Written): string {
  return operand(written, written.source.includes('//') ? OR : LOOSEST)
}

export function quoted(text: string): string {
  const escaped = JSON.stringify(text).slice(1, -1)
  return `'${escaped.replace(/\\.|'/g, (found) => (found === "'" ? "\\'" : found === '\\"' ? '"' : found))}'`
}

export function member(parent: Written, key: string): string {
  const base = operand(parent, PRIMARY)
  if (/^[A-Za-z_]\w*$/.test(key) && !KEYWORDS.includes(key)) return `${base}.${key}`
  return `${base}[${/^(0|[1-9]\d{0,14})$/.test(key) ? key : quoted(key)}]`
}

export function embedded(source: string): string {
  return `${OPEN} ${source} }}`
}

/** Text and expressions as one string of a graph file, which always gives text. No two texts may be adjacent. */
export function template(parts: (string | Written)[]): string {
  const pieces = parts.flatMap((part) =>
    typeof part === 'string'
      ? part.split(OPEN).flatMap((text, index) => (index === 0 ? [text] : [{ source: quoted(OPEN) }, text]))
      : [part],
  )
  const [only, ...others] = pieces.filter((piece) => typeof piece !== 'string' || piece.trim() !== '')
  // A lone expression would keep its value's type, and lose the whitespace around it.
  if (typeof only === 'object' && others.length === 0) pieces.push({ source: "''" })
  return pieces.map((piece) => (typeof piece === 'string' ? piece : embedded(piece.source))).join('')
}
