// Translates SQL expressions to JavaScript. Each becomes a function from the tables in scope to its source text,
// because a statement names its columns before it names its tables.

const TOKEN = /\s*('(?:[^']|'')*'|"\w+"|\$?\w+|::|<>|<=|>=|\|\||\S)/gy
const INTERVALS = { "'1 ms'": 1, "'1 minute'": 60_000 }

const strict =
  (operate) =>
  (a, b = true) =>
    a === null || b === null ? null : operate(a, b)

/** What translated statements call, as `f`. To support another SQL function, add it here. */
export const FUNCTIONS = {
  '=': (a, b) => (a === null || b === null ? null : a === b),
  '<>': strict((a, b) => a !== b),
  '<': strict((a, b) => a < b),
  '<=': strict((a, b) => a <= b),
  '>': strict((a, b) => a > b),
  '>=': strict((a, b) => a >= b),
  '~': strict((text, pattern) => new RegExp(pattern).test(text)),
  '||': strict((a, b) => a + b),
  '+': strict((a, b) => (a instanceof Date ? new Date(a.getTime() + b) : a + b)),
  '-': strict((a, b) => (a instanceof Date ? new Date(a.getTime() - b) : a - b)),
  '*': strict((a, b) => a * b),
  distinct: (a, b) => a !== b,
  not: strict((a) => !a),
  in: strict((value, list) => list.includes(value)),
  coalesce: (...values) => values.find((value) => value !== null) ?? null,
  nullif: (value, unwanted) => (value === unwanted ? null : value),
  strpos: strict((text, part) => text.indexOf(part) + 1),
  starts_with: strict((text, start) => text.startsWith(start)),
  length: strict((text) => text.length),
  right: strict((text, length) => text.slice(Math.max(0, text.length - length))),
  substr: strict((text, start) => text.slice(start - 1)),
  split_part: (text, separator, place) => text.split(separator)[place - 1] ?? '',
  substring: strict((text, pattern) => new RegExp(pattern).exec(text)?.[0] ?? null),
  json_build_object: (...parts) =>
    JSON.stringify(Object.fromEntries(parts.flatMap((part, index) => (index % 2 ? [] : [[part, parts[index + 1]]])))),
  // Transactions run one at a time, so a lock has nothing to do.
  pg_advisory_xact_lock: () => null,
  hashtextextended: () => null,
  // Jobs are for the API, and no run waits for one.
  queue_job: () => null,
}

export const AGGREGATES = {
  count: (values) => values.length,
  min: (values) => (values.length === 0 ? null : Math.min(...values)),
}

/** The source of a column, and its type. `scopes` lists the tables in scope, innermost first. */
export function resolve(scopes, name, table) {
  const scope = scopes.find(({ alias, columns }) => (table ?? alias) === alias && Object.hasOwn(columns, name))
  if (scope === undefined) throw new Error(`there is no column ${name}`)
  if (table === undefined && scope.ambiguous?.includes(name)) throw new Error(`the column ${name} is ambiguous`)
  return { source: `${scope.variable}.${name}`, type: scope.columns[name].type }
}

const call =
  (name, ...args) =>
  (scopes) =>
    `f[${JSON.stringify(name)}](${args.map((arg) => arg(scopes))})`
const constant = (source) => () => source

export class ExpressionParser {
  constructor(text) {
    this.tokens = [...text.trim().matchAll(TOKEN)].map(([, token]) => token)
    this.at = 0
  }

  peek() {
    return this.tokens[this.at]
  }

  next() {
    return this.tokens[this.at++]
  }

  /** Moves past these words if they come next, and says whether they did. */
  take(phrase) {
    const words = phrase.split(' ')
    if (!words.every((word, offset) => this.tokens[this.at + offset] === word)) return false
    this.at += words.length
    return true
  }

  expect(phrase, result) {
    if (!this.take(phrase)) throw new Error(`expected "${phrase}" at "${this.peek()}"`)
    return result
  }

  list(read) {
    const items = [read()]
    while (this.take(',')) items.push(read())
    return items
  }

  expression() {
    return this.joined('or', '||', () => this.joined('and', '&&', () => this.negation()))
  }

  joined(word, operator, read) {
    const parts = [read()]
    while (this.take(word)) parts.push(read())
    return parts.length === 1 ? parts[0] : (scopes) => `(${parts.map((part) => part(scopes)).join(operator)})`
  }

  negation() {
    return this.take('not') ? call('not', this.negation()) : this.comparison()
  }

  comparison() {
    const left = this.sum()
    if (this.take('is null')) return (scopes) => `(${left(scopes)} === null)`
    if (this.take('is not null')) return (scopes) => `(${left(scopes)} !== null)`
    if (this.take('is distinct from')) return call('distinct', left, this.sum())
    if (this.take('= any (')) return this.expect(')', call('in', left, this.expression()))
    if (this.take('in (')) return call('in', left, this.members())
    if (this.take('not in (')) return call('not', call('in', left, this.members()))
    return ['=', '<>', '<', '<=', '>', '>=', '~'].includes(this.peek()) ? call(this.next(), left, this.sum()) : left
  }

  /** A row of several values is compared as text. */
  members() {
    if (this.peek() === 'select') {
      const query = this.expect(')', this.select())
      return (scopes) => `${query(scopes).source}.map((row) => (row.length > 1 ? String(row) : row[0]))`
    }
    const items = this.list(() => this.expression())
    return this.expect(')', (scopes) => `[${items.map((item) => item(scopes))}]`)
  }

  sum() {
    let left = this.product()
    while (['+', '-', '||'].includes(this.peek())) left = call(this.next(), left, this.product())
    return left
  }

  product() {
    const left = this.primary()
    if (this.take('::') && this.next()) this.take('[ ]')
    return this.take('*') ? call('*', left, this.product()) : left
  }

  primary() {
    if (this.take('exists (')) {
      const query = this.expect(')', this.select())
      return (scopes) => `(${query(scopes).source}.length > 0)`
    }
    if (this.take('array (')) return this.members()
    if (this.take('case')) return this.cases(this.peek() === 'when' ? undefined : this.expression())
    if (this.take('now ( )') || this.take('clock_timestamp ( )')) return constant('db.now()')
    if (this.take('gen_random_uuid ( )')) return constant('"simulated"')
    if (this.take('(')) return this.bracketed()
    const token = this.next()
    if (token === 'interval' && this.peek() in INTERVALS) return constant(INTERVALS[this.next()])
    if (/^(\d+|true|false|null)$/.test(token)) return constant(token)
    if (token.startsWith("'")) return constant(JSON.stringify(token.slice(1, -1).replaceAll("''", "'")))
    if (token.startsWith('$')) return constant(`(values[${token.slice(1) - 1}] ?? null)`)
    if (this.take('(')) return this.functionCall(token)
    const [table, name] = this.take('.') ? [token, this.next()] : [undefined, token]
    const column = (scopes) => resolve(scopes, name, table).source
    return Object.assign(column, { label: name, typeIn: (scopes) => resolve(scopes, name, table).type })
  }

  bracketed() {
    const isQuery = this.peek() === 'select'
    const members = this.members()
    return (scopes) => (isQuery ? `(${members(scopes)}[0] ?? null)` : `db.single(${members(scopes)})`)
  }

  cases(subject) {
    if (!this.take('when')) return this.expect('end', this.take('else') ? this.expression() : constant('null'))
    const [test, value, otherwise] = [this.expect('then', this.expression()), this.expression(), this.cases(subject)]
    const condition = subject === undefined ? test : call('=', subject, test)
    return (scopes) => `(${condition(scopes)} ? ${value(scopes)} : ${otherwise(scopes)})`
  }

  functionCall(name) {
    const args = [this.take('*') ? constant('1') : this.expression()]
    while (this.take(',') || this.take('from')) args.push(this.expression())
    this.expect(')')
    if (name in AGGREGATES) return Object.assign((scopes) => args[0](scopes), { aggregate: name })
    if (!(name in FUNCTIONS)) throw new Error(`the function ${name} is unknown`)
    return call(name, ...args)
  }
}
