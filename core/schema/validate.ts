import { Ajv, _ as code, type ErrorObject, type Options } from 'ajv'
import { Ajv2019 } from 'ajv/dist/2019.js'
import { Ajv2020 } from 'ajv/dist/2020.js'
import formats from 'ajv-formats'
import { BoundedCache } from '../collections/caches.js'
import { withDefaults } from '../computations/input-defaults.js'
import { messageOf } from '../errors/thrown.js'
import { member } from '../expression/values.js'
import { canonicalJson, type Json, type JsonObject } from '../values/json.js'
import { isMultipleOf } from '../values/numbers.js'
import { formatPath, type Path } from '../values/path.js'
import { abridge } from '../values/text.js'
import { linearPattern, patternProblem } from './pattern.js'
import type { Violation } from './violations.js'

type Draft = typeof Ajv | typeof Ajv2019 | typeof Ajv2020
/** Both are set for a schema that works, except for a pattern that cannot be enforced. */
type Prepared = { check?: (value: Json) => ErrorObject[]; problem?: string }

const MAX_VIOLATIONS = 50
const MAX_REFERENCES_FOLLOWED = 2_000_000
const OPTIONS: Options = { strict: false, logger: false, ownProperties: true }

const prepared = new BoundedCache<Prepared>(500, 8_000_000)
const metaValidators = new Map<Draft, InstanceType<Draft>>()

/** Why `schema` cannot be used, if there is a reason. */
export function schemaProblem(schema: JsonObject): string | undefined {
  return prepare(schema).problem
}

/** Like `schemaProblem`, for a schema whose owner checks values too, so that a pattern may be left to it. */
export function fatalSchemaProblem(schema: JsonObject): string | undefined {
  const { check, problem } = prepare(schema)
  return check ? undefined : problem
}

/** Never throws: nothing satisfies a broken schema. A pattern that needs backtracking is passed over. */
export function validate(schema: JsonObject, value: Json): Violation[] {
  const { check, problem } = prepare(schema)
  if (!check) return [{ path: '', message: `cannot be checked, as its schema is not valid: ${problem}` }]
  try {
    return violations(check(value), value)
  } catch (error) {
    if (!(error instanceof RangeError)) throw error
    return [
      { path: '', message: 'cannot be checked: it is nested too deeply, or its schema has too many $refs to follow' },
    ]
  }
}

/** What is wrong with a graph's input, as the graph will see it. */
export function validateInput({ input: schema = {} }: { input?: JsonObject }, input: Json): Violation[] {
  return validate(schema, withDefaults(schema, input))
}

function prepare(schema: JsonObject): Prepared {
  try {
    const text = JSON.stringify(schema)
    // From a copy, so that a caller who changes the schema later does not change what is cached.
    return prepared.get(text, () => compile(JSON.parse(text)))
  } catch (error) {
    return { problem: abridge(messageOf(error), 300) }
  }
}

function compile({ $schema, $async: _, ...schema }: JsonObject): Prepared {
  const drafts = draftsFor($schema)
  const draft = drafts.find((candidate) => !metaProblem(candidate, schema))
  if (!draft) return { problem: metaProblem(drafts[0], schema) }

  let problem: string | undefined
  let assumedMatch = true
  const regExp = (pattern: string): { test(text: string): boolean; toString(): string } => {
    const test = linearPattern(pattern)
    if (!test) problem = patternProblem(pattern)
    return { test: test ?? (() => assumedMatch), toString: () => pattern }
  }
  // An instance for each schema, because an instance remembers every $id that it has seen.
  const ajv = new draft({
    ...OPTIONS,
    allErrors: true,
    validateSchema: false,
    meta: false,
    inlineRefs: false,
    code: { regExp: Object.assign(regExp, { code: 'linearPattern' }) },
  })
  formats.default(ajv)
  // ajv's own `url` backtracks, its `uniqueItems` is quadratic, and it throws on a keyword named `id`.
  ajv.addFormat('url', (text: string) => URL.canParse(text))
  ajv.removeKeyword('id').removeKeyword('uniqueItems').removeKeyword('multipleOf')
  ajv.addKeyword({
    keyword: 'multipleOf',
    type: 'number',
    errors: false,
    error: { message: ({ schema: divisor }) => `must be multiple of ${divisor}` },
    validate: isMultipleOf,
  })
  ajv.addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must not have duplicate items' },
    validate: (unique: boolean, items: Json[]) => !unique || new Set(items.map(canonicalJson)).size === items.length,
  })
  let followed = 0
  beforeEachReference(ajv, () => {
    if (++followed > MAX_REFERENCES_FOLLOWED) throw new RangeError('too many references')
  })
  const accepts = ajv.compile(schema)
  const errorsIf = (matches: boolean, value: Json): ErrorObject[] => {
    followed = 0
    assumedMatch = matches
    return accepts(value) ? [] : (accepts.errors ?? [])
  }
  // Under `not`, `oneOf` or `patternProperties`, it is a match that refuses a value. So both answers are tried.
  const check = (value: Json): ErrorObject[] => {
    const errors = errorsIf(true, value)
    return errors.length > 0 && problem !== undefined && errorsIf(false, value).length === 0 ? [] : errors
  }
  return { check, problem }
}

/** Thirty definitions that each refer to the next one twice would otherwise be a billion steps. */
function beforeEachReference(ajv: InstanceType<Draft>, count: () => void): void {
  for (const keyword of ['$ref', '$dynamicRef', '$recursiveRef']) {
    const definition = ajv.getKeyword(keyword)
    if (typeof definition !== 'object' || !('code' in definition)) continue
    const follow = definition.code
    definition.code = (context, type) => {
      context.gen.code(code`${context.gen.scopeValue('keyword', { ref: count })}()`)
      follow(context, type)
    }
  }
}

function draftsFor(declared: Json | undefined): [Draft, ...Draft[]] {
  const uri = typeof declared === 'string' ? declared : ''
  if (uri.includes('2020-12')) return [Ajv2020]
  if (uri.includes('2019-09')) return [Ajv2019]
  return uri.includes('draft-0') ? [Ajv] : [Ajv2020, Ajv]
}

function metaProblem(draft: Draft, schema: JsonObject): string | undefined {
  const ajv = metaValidators.get(draft) ?? new draft(OPTIONS)
  metaValidators.set(draft, ajv)
  if (ajv.validateSchema(schema)) return undefined
  const [first] = violations(ajv.errors ?? [], schema)
  return `${first?.path} ${first?.message}`.trim()
}

function violations(errors: ErrorObject[], value: Json): Violation[] {
  const found = new Map<string, Violation>()
  for (const error of errors) {
    if (found.size === MAX_VIOLATIONS) break
    const violation = explain(error, pathTo(error.instancePath, value))
    found.set(`${violation.path} ${violation.message}`, violation)
  }
  return [...found.values()]
}

function explain({ keyword, params, message = 'is not valid' }: ErrorObject, path: Path): Violation {
  const unknown: string | undefined = params.additionalProperty ?? params.unevaluatedProperty
  if (unknown !== undefined) return { path: formatPath([...path, unknown]), message: 'is not a known field' }
  if (params.missingProperty !== undefined) {
    return { path: formatPath([...path, params.missingProperty]), message: 'is required' }
  }
  const allowed =
    keyword === 'enum' ? `one of ${JSON.stringify(params.allowedValues)}` : JSON.stringify(params.allowedValue)
  return { path: formatPath(path), message: abridge(allowed === undefined ? message : `must be ${allowed}`, 300) }
}

/** A JSON pointer does not say whether `0` is an index or a key, but the value does. */
function pathTo(pointer: string, root: Json): Path {
  let value = root
  return pointer
    .split('/')
    .slice(1)
    .map((token) => {
      const step = Array.isArray(value) ? Number(token) : token.replaceAll('~1', '/').replaceAll('~0', '~')
      value = member(value, step) ?? null
      return step
    })
}
