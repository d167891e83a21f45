import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { compileGraph } from '../../core/compile/compile.js'
import { graphJsonSchema } from '../../core/compile/format.js'
import { validate } from '../../core/schema/validate.js'
import { catalogue, reading, value } from './compile-support.js'

const compile = (source) => compileGraph(source, { name: 'g', catalogue })
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8')

describe('version', () => {
  const yaml =
    'nodes:\n  a:\n    type: value\n    value: |\n      one\n      two\n  b: { type: value, value: { x: 1, y: 2 } }\n'
  const nodes = { a: value('one\ntwo\n'), b: value({ x: 1, y: 2 }) }
  const { version } = compile(yaml)

  it.each([
    ['parsed JSON', { nodes }],
    ['JSON with tabs', JSON.stringify({ nodes }, null, '\t')],
    ['a BOM and CRLF', `\uFEFF${yaml.replaceAll('\n', '\r\n')}`],
    ['comments and markers', `# about\n---\n${yaml}---\n`],
    ['a name and $schema', { $schema: 'x', name: 'g', nodes }],
    ['fields in another order', { nodes: { ...nodes, a: { value: 'one\ntwo\n', type: 'value' } } }],
    ['a merged anchor', yaml.replace('a:', 'a: &base').replace('{ type: value', '{ <<: *base')],
  ])('is the same for %s', (_, source) => expect(compile(source)).toMatchObject({ ok: true, version }))

  it.each([
    ['node order', { b: nodes.b, a: nodes.a }],
    ['key order in a value', { ...nodes, b: value({ y: 2, x: 1 }) }],
    ['a timeout', { ...nodes, b: { ...nodes.b, timeout: '1s' } }],
  ])('differs with %s', (_, changed) => {
    expect(compile({ nodes: changed })).toMatchObject({ ok: true, version: expect.not.stringMatching(version) })
  })
})

describe('unreadable files', () => {
  const withValue = (text) => `nodes:\n  a:\n    type: value\n    value: ${text}\n`
  const laughs = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}]`).join('\n')
  const many = (count, node) => ({
    nodes: { first: value(), ...Object.fromEntries(Array.from({ length: count }, (_, n) => [`n${n}`, node(n)])) },
  })

  it.each([
    ['a graph is a mapping', '', undefined],
    ['duplicate key "value"', `${withValue(1)}    value: 2\n`, 5],
    ['duplicate key "nodes"', '{"nodes": {},\n"nodes": {}}', 2],
    ['several documents', `${withValue(1)}---\nnodes: {}`, 5],
    ['not valid YAML', withValue('{ to: ${{ input.to }} }'), 4],
    ['Unresolved tag', withValue('!input.done'), 4],
    ['drops a leading !', withValue('! input.done'), 4],
    ['a key must be text', withValue('{{ input.to }}'), 4],
    ['cannot be kept exactly', withValue('12345678901234567890'), 4],
    ['cannot be kept exactly', withValue('.inf'), 4],
    ['no anchor', withValue('&loop [*loop]'), 4],
    ['cannot be a key', withValue('{ __proto__: 1 }'), undefined],
    ['not UTF-8', Buffer.from(withValue(1), 'utf16le').toString(), undefined],
    ['larger than 1 MB', withValue('é'.repeat(600_000)), undefined],
    ['larger than 1 MB', { nodes: { a: value('x'.repeat(1_100_000)) } }, undefined],
    ['aliases written out', `k0: &k0 x\n${laughs}`, 19],
    ['1000 aliases', withValue(`[&x 1${', *x'.repeat(1001)}]`), 4],
    ['levels deep', withValue('['.repeat(500_000)), 4],
    ['levels deep', JSON.parse(`${'['.repeat(3000)}${']'.repeat(3000)}`), undefined],
    ['100000 values', `[${','.repeat(900_000)}]`, undefined],
    ['100000 values', { nodes: { a: value(Array(100_000).fill(1)) } }, undefined],
    ['1000 nodes', many(1000, () => value()), undefined],
    ['100 `back` targets', many(101, () => reading('first', { onError: { back: 'first', max: 1 } })), undefined],
  ])('%s', (words, source, line) => {
    expect(compile(source).errors.map((error) => [error.message, error.line])).toEqual([
      [expect.stringContaining(words), line],
    ])
  })

  it.each([
    ['Markdown fence', `\`\`\`yaml\n${withValue(1)}\`\`\`\n`],
    ['starts with #', '// about\n{"nodes": {}}'],
    ['no-break space', `name:\u00A0g\n${withValue(1)}`],
  ])('names the cause: %s', (words, source) => expect(compile(source).errors[0].remedy).toContain(words))

  it('answers a file with more faults than zod can gather', () => {
    expect(compile({ nodes: { a: { type: 'router', routes: Array(70_000).fill({}) } } }).ok).toBe(false)
  })

  it('takes a chain of the most nodes allowed, written backwards', () => {
    expect(compile(many(999, (n) => reading(n === 998 ? 'first' : `n${n + 1}`))).plan.nodes).toHaveLength(1000)
  })
})

describe('the manual and the published schema', () => {
  const schema = JSON.parse(read('schema/graph.schema.json'))
  const examples = [...read('docs/graphs.md').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, source]) => source)

  it('is current (npm run schema writes it)', () => expect(schema).toEqual(graphJsonSchema()))

  it('refuses an unknown field', () => {
    expect(validate(schema, { nodes: { a: value(1, { iff: 'x' }) } }).map(({ path }) => path)).toContain('nodes.a.iff')
  })

  it('compiles every example without a warning', () => {
    const plans = new Map()
    for (const source of examples) {
      const { errors, warnings, plan, definition } = compileGraph(source, {
        catalogue,
        graphs: (name) => plans.get(name),
      })
      expect({ errors, warnings }, source).toEqual({ warnings: [] })
      expect(validate(schema, definition)).toEqual([])
      expect(source).toMatch(/^# input: \{.*\}\n# output: \{.*\}\n/)
      plans.set(plan.name, plan)
    }
    expect(plans.size).toBeGreaterThan(0)
  })
})
