// Writes docs/api.md from the OpenAPI document. With --check, it only says whether that page is up to date.

import { readFileSync, writeFileSync } from 'node:fs'
import { buildApp } from '../src/api/app.js'
import { resolveConfig } from '../src/config/load.js'
import { createLogger } from '../src/config/log.js'
import { readSettings } from '../src/config/settings.js'

type Schema = {
  $ref?: string
  type?: string | string[]
  format?: string
  description?: string
  default?: unknown
  const?: unknown
  enum?: unknown[]
  anyOf?: Schema[]
  oneOf?: Schema[]
  allOf?: Schema[]
  items?: Schema
  properties?: Record<string, Schema>
  additionalProperties?: Schema | boolean
  required?: string[]
}
type Body = { description?: string; content?: Record<string, { schema?: Schema }> }
type Parameter = { name: string; in: string; required?: boolean; description?: string; schema: Schema }
type Operation = {
  tags?: string[]
  summary?: string
  description?: string
  parameters?: Parameter[]
  requestBody?: Body
  responses?: Record<string, Body>
}
type Document = { paths: Record<string, Record<string, Operation>>; components: { schemas: Record<string, Schema> } }

const PAGE = new URL('../docs/api.md', import.meta.url)
const INTRODUCTION = `# HTTP API reference

Generated from \`GET /openapi.json\` by \`npm run docs:api\`. That document also has each field's bounds.

Keys go in \`Authorization: Bearer <key>\`. A list is \`{ data, next }\`: pass \`next\` as \`after\` for the next page. An error is a [Problem](#problem), whose \`code\` is stable. A \`?\` marks what may be left out.`

/** Routes are only described here, never called, so the app gets no database and no Temporal. */
async function readDocument(): Promise<Document> {
  const settings = readSettings({ BELAY_LOG_LEVEL: 'silent' })
  const context = { settings, config: resolveConfig({}, settings), log: createLogger(settings, 'api') }
  const app = await buildApp(...([context] as unknown as Parameters<typeof buildApp>))
  await app.ready()
  return app.swagger() as unknown as Document
}

const document = await readDocument()
const { schemas } = document.components
const linked = new Set(['Problem'])

/** Each named schema comes twice, as it is sent and as it is returned. Mostly the two are the same. */
function link(reference: string): string {
  const given = reference.replace(/.*\//, '')
  const plain = given.replace(/Input$/, '')
  const shape = (name: string): string =>
    JSON.stringify([schemas[name]?.required, Object.keys(schemas[name]?.properties ?? {})])
  const name = plain in schemas && shape(plain) === shape(given) ? plain : given
  linked.add(name)
  return `[${name}](#${name.toLowerCase()})`
}

function typeOf(schema: Schema): string {
  const options = schema.anyOf ?? schema.oneOf ?? schema.allOf
  const values = schema.enum ?? (schema.const === undefined ? undefined : [schema.const])
  if (schema.$ref) return link(schema.$ref)
  if (options) return options.map(typeOf).join(' or ')
  if (values) return values.map((value) => `\`${value}\``).join(', ')
  if (schema.items) return `list of ${typeOf(schema.items)}`
  if (schema.properties) {
    const field = ([name, inner]: [string, Schema]): string =>
      `\`${name}${schema.required?.includes(name) ? '' : '?'}\`: ${typeOf(inner)}`
    return `{ ${Object.entries(schema.properties).map(field).join('; ')} }`
  }
  if (typeof schema.additionalProperties === 'object') return `map of ${typeOf(schema.additionalProperties)}`
  return schema.format ?? [schema.type ?? 'any JSON'].flat().join(' or ')
}

function row(name: string, required: boolean | undefined, schema: Schema, description = schema.description): string {
  const usual = schema.default === undefined ? '' : `Default \`${JSON.stringify(schema.default)}\`.`
  const cells = [`\`${name}${required ? '' : '?'}\``, typeOf(schema), [description, usual].filter(Boolean).join(' ')]
  return `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |`
}

function table(heading: string, rows: string[]): string[] {
  return rows.length === 0 ? [] : [[`| ${heading} | Type | Meaning |`, '|---|---|---|', ...rows].join('\n')]
}

function bodyOf({ content = {} }: Body): string | undefined {
  const schema = Object.values(content)[0]?.schema
  return schema && typeOf(schema)
}

function describeOperation(route: string, operation: Operation): string[] {
  const { summary, description, parameters = [], requestBody, responses = {} } = operation
  const rowsIn = (place: string): string[] =>
    parameters
      .filter((each) => each.in === place)
      .map((each) => row(each.name, each.required, each.schema, each.description))
  const replies = Object.entries(responses)
    .filter(([status]) => status !== 'default')
    .map(([status, reply]) => `- ${[status, status === '204' ? 'no body' : bodyOf(reply)].filter(Boolean).join(': ')}`)
  return [
    `### \`${route}\``,
    [summary && `${summary}.`, description].filter(Boolean).join(' '),
    ...table('Query', rowsIn('query')),
    ...table('Header', rowsIn('header')),
    [...(requestBody ? [`- Body: ${bodyOf(requestBody)}`] : []), ...replies].join('\n'),
  ]
}

function describeSchema(name: string): string[] {
  const { properties = {}, required = [], description = '' } = schemas[name] ?? {}
  const rows = Object.entries(properties).map(([field, schema]) => row(field, required.includes(field), schema))
  return [`### ${name}`, description, ...table('Field', rows)]
}

const sections = new Map<string, string[]>()
for (const [path, methods] of Object.entries(document.paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    const tag = operation.tags?.[0] ?? 'Other'
    sections.set(tag, [
      ...(sections.get(tag) ?? []),
      ...describeOperation(`${method.toUpperCase()} ${path}`, operation),
    ])
  }
}
// Describing one object may link others, which this loop then reaches too.
const objects = new Map<string, string[]>()
for (const name of linked) objects.set(name, describeSchema(name))
sections.set(
  'Objects',
  [...objects.keys()].sort().flatMap((name) => objects.get(name) ?? []),
)

const contents = [...sections.keys()].map((tag) => `[${tag}](#${tag.toLowerCase().replaceAll(' ', '-')})`).join(' · ')
const parts = [INTRODUCTION, contents, ...[...sections].flatMap(([tag, lines]) => [`## ${tag}`, ...lines])]
const page = `${parts.filter(Boolean).join('\n\n')}\n`

if (!process.argv.includes('--check')) writeFileSync(PAGE, page)
else if (readFileSync(PAGE, 'utf8') !== page) {
  console.error('docs/api.md is out of date. Run npm run docs:api.')
  process.exitCode = 1
}
