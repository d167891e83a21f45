import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { connect } from '../../cli/connect.js'
import { Changes, sourcesOf } from '../../cli/dev/watch.js'
import { parseJson, parseYaml } from '../../cli/input/data.js'
import { fieldOf, typedBy } from '../../cli/input/fields.js'
import { decode } from '../../cli/input/text-file.js'
import { announceDevUrl } from '../../cli/stack/dev-address.js'
import { printable } from '../../cli/terminal.js'
import { databaseName } from '../../cli/view/text.js'
import { readSettings } from '../../config/settings.js'
import { temporaryFolder } from '../support/folders.js'
import { runCommand } from './command-line.js'

const value = (name) => `name: ${name}\nnodes: { a: { type: value, value: 1 } }\noutput: "\${{ nodes.a }}"\n`
const calling = (name) => `nodes:\n  a: { type: graph, graph: ${name} }\noutput: "\${{ nodes.a }}"\n`

test('every command has help, and takes --json', async () => {
  const cwd = temporaryFolder()
  const names = [...(await runCommand(['--help'], { cwd })).stdout.matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name)
  expect(names).toEqual(expect.arrayContaining(['init', 'dev', 'doctor', 'run', 'approve', 'eval', 'lessons']))
  for (const name of names.filter((each) => each !== 'help')) {
    const { code, stdout } = await runCommand([name, '--help'], { cwd })
    expect({ name, code, stdout }).toEqual({ name, code: 0, stdout: expect.stringContaining('--json') })
  }
})

test.each([
  [['rnu'], 'Did you mean run'],
  [['runs', '--limit', 'many'], 'whole number from 1 to 500'],
  [['eval', 'cases.yaml', '--threshold', '90'], 'such as 90%'],
  [['eval', 'missing.yaml'], 'missing.yaml cannot be read: there is no such file'],
  [['approve', 'x', '--text', 'a', '--args', '{}'], 'cannot be used with'],
  [['cancel', ''], 'has to be a name or an id'],
  [['runs', '--url', 'localhost:1'], 'has to start with http://'],
])('belay %j is a usage error', async (args, message) => {
  const result = await runCommand(args, { cwd: temporaryFolder() })
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) })
})

test.each([[[]], [['--yaml']]])('init %j makes a project that validates, and never overwrites', async (flags) => {
  const cwd = temporaryFolder()
  expect((await runCommand(['init', '--json', ...flags], { cwd })).json.files).toContain(
    flags[0] ? 'graphs/draft.yaml' : 'graphs/draft.ts',
  )
  const env = { OPENAI_API_KEY: 'meant-for-another-program' }
  const { code, json } = await runCommand(['validate', '--strict', '--json'], { cwd, env })
  expect([code, json.graphs.map(({ name }) => name)]).toEqual([0, ['announce', 'draft']])

  writeFileSync(join(cwd, 'belay.config.ts'), 'mine')
  expect(await runCommand(['init'], { cwd })).toMatchObject({ code: 1, stderr: expect.stringContaining('already has') })
  expect(readFileSync(join(cwd, 'belay.config.ts'), 'utf8')).toBe('mine')
})

test('validate checks tools and subgraphs where there is a config, and says so where there is none', async () => {
  const graphs = {
    'graphs/a.yaml': calling('inner'),
    'graphs/b.yaml': calling('iner'),
    'graphs/c.yaml': 'nodes:\n  a:\n    type: tool\n    tool: read_fil\n',
    'graphs/inner.yaml': value('inner'),
  }
  const cwd = temporaryFolder({ ...graphs, 'belay.config.mjs': "export default { graphs: './graphs' }" })
  const { code, stdout } = await runCommand(['validate'], { cwd })
  expect(code).toBe(1)
  expect(stdout).toMatch(/^graphs\/b.yaml:2: .*did you mean "inner"/m)
  expect(stdout).toMatch(/^graphs\/c.yaml:4: .*did you mean "read_file"/m)
  const drawn = await runCommand(['validate', 'graphs/a.yaml', '--mermaid'], { cwd })
  expect(drawn).toMatchObject({ code: 0, stdout: expect.stringMatching(/^flowchart/) })

  const bare = await runCommand(['validate', 'graphs'], { cwd: temporaryFolder(graphs) })
  expect(bare).toMatchObject({ code: 0, stderr: expect.stringContaining('were not checked') })
})

test('validate names a misspelt field and an argument of the wrong type, each with its line', async () => {
  const slips = `nodes:
  a: { type: agent, prompt: Go., schema: { type: object, properties: { ready: { type: boolean } } } }
  b:
    type: tool
    tool: read_file
    if: nodes.a.redy
    args: { path: 5 }
`
  const files = { 'graphs/slips.yaml': slips, 'graphs/outer.yaml': calling('slips') }
  const cwd = temporaryFolder({ ...files, 'belay.config.mjs': "export default { graphs: './graphs' }" })
  const { code, stdout } = await runCommand(['validate'], { cwd })
  expect(code).toBe(1)
  expect(stdout).toMatch(/^graphs\/slips.yaml:6: nodes.b.if: .*did you mean "ready"/m)
  expect(stdout).toMatch(/^graphs\/slips.yaml:7: nodes.b.args.path: read_file takes a string/m)
  expect(stdout).toContain('outer is valid')
})

test('validate refuses two files with one name, and graphs that run each other', async () => {
  const twins = temporaryFolder({ 'a.yaml': value('same'), 'b.yaml': value('same') })
  expect((await runCommand(['validate', '.'], { cwd: twins })).stdout).toContain('a.yaml is named "same" too')
  const config = "export default { graphs: '.' }"
  const cwd = temporaryFolder({ 'a.yaml': calling('b'), 'b.yaml': calling('a'), 'belay.config.mjs': config })
  const { code, json } = await runCommand(['validate', '--json'], { cwd })
  expect([code, json.graphs.map(({ version }) => version)]).toEqual([1, [null, null]])
})

test.each([
  ["{ type: 'value', value: { n: () => 1 } }", 'nodes.a.value.n: JSON cannot hold a function'],
  ["{ type: 'approval', schema: z.object({}) }", 'nodes.a.schema: JSON cannot hold a schema'],
])('a TypeScript graph with the node %s is refused', async (node, message) => {
  const cwd = temporaryFolder({ 'one.ts': `import { z } from 'belay'\nexport default { nodes: { a: ${node} } }` })
  const { code, stdout, stderr } = await runCommand(['validate', 'one.ts'], { cwd })
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining(message)])
})

test('defineGraph gives the version of the same graph in YAML', async () => {
  const typed = `import { defineGraph } from 'belay'
    export default defineGraph({ name: 'one', output: '\${{ nodes.a }}', nodes: { a: { value: 1, type: 'value' } } })`
  const cwd = temporaryFolder({ 'one.ts': typed, 'one.yaml': value('one') })
  const versionOf = async (file) => (await runCommand(['validate', file, '--json'], { cwd })).json.graphs[0].version
  expect(await versionOf('one.ts')).toMatch(/^\w+$/)
  expect(await versionOf('one.ts')).toBe(await versionOf('one.yaml'))
})

test('a faulty file of cases is refused by line', async () => {
  const cwd = temporaryFolder({ 'cases.yaml': '- input: {}\n- input: {}\n  asert: output\n' })
  const { code, stderr } = await runCommand(['eval', 'cases.yaml'], { cwd })
  expect(code).toBe(2)
  expect(stderr).toContain('cases.yaml:3: cases[1].asert: unknown field')
  expect(stderr).toContain('or with --graph')
})

test('the address comes from the flag, BELAY_URL, a living belay dev, or the port, in that order', () => {
  const cwd = temporaryFolder({ '.belay/run/dev.json': '{"pid":1,"started":"long ago","url":"http://dead.test"}' })
  const urlOf = (env, server = {}) => connect({ settings: readSettings(env, cwd), server }).url
  expect(urlOf({ BELAY_PORT: '1234' })).toBe('http://127.0.0.1:1234')
  announceDevUrl(join(cwd, '.belay'), 'http://dev.test')
  expect(urlOf({ BELAY_URL: ' ' })).toBe('http://dev.test')
  expect(urlOf({ BELAY_URL: 'http://env.test/belay/' })).toBe('http://env.test/belay')
  expect(urlOf({ BELAY_URL: 'http://env.test' }, { url: 'http://flag.test' })).toBe('http://flag.test')
})

test('controls and invisible characters are spelled out, and JSON keeps its value', () => {
  const hostile = 'a\x1b]0;title\x07\x9b2J\rb\u202Ec\u{E0041}'
  expect(printable(hostile)).toBe('a\\u001b]0;title\\u0007\\u009b2J\\u000db\\u202ec\\udb40\\udc41')
  expect(JSON.parse(printable(JSON.stringify(hostile)))).toBe(hostile)
  expect(printable('é 日本 👩‍💻\n\tx')).toBe('é 日本 👩‍💻\n\tx')
})

test('data is read exactly, or refused with the cause', () => {
  expect(decode(Buffer.from('\uFEFFa: é', 'utf16le'), 'f')).toBe('a: é')
  expect(() => decode(Buffer.from('a: é', 'latin1'), 'f')).toThrow('f is not UTF-8')
  expect(parseYaml('country: NO\rday: 2031-01-02\r', 'f').value).toEqual({ country: 'NO', day: '2031-01-02' })
  expect(() => parseYaml('a: 1\n---\na: 2', 'f')).toThrow('f:2: a second document')
  expect(() => parseYaml('a:\u00A01\n\n# b\nb: 2', 'f')).toThrow('on line 1, replace the no-break space')
  expect(() => parseJson('{"id": 12345678901234567891}', 'f')).toThrow('cannot be kept exactly')
  expect(() => parseJson('{\n“a”: 1}', 'f')).toThrow('f:2: not valid JSON')
  expect([typedBy({ type: 'string' }, '01234', 'f'), typedBy({ type: 'integer' }, '12', 'f')]).toEqual(['01234', 12])
  expect(() => typedBy({ type: 'number' }, '1,5', 'f')).toThrow('f has to be number')
})

test.each([
  [{ anyOf: [{ type: 'number' }, { type: 'null' }] }, '5', 5],
  [{ anyOf: [{ type: 'number' }, { type: 'null' }] }, 'null', null],
  [{ anyOf: [{ type: 'string' }, { type: 'number' }] }, '007', '007'],
  [{ oneOf: [{ const: 1 }, { const: 2 }] }, '2', 2],
  [{ enum: ['low', 3, null] }, '3', 3],
  [{ enum: ['low', 3, null] }, 'null', null],
  [{ enum: ['3', 3] }, '3', '3'],
])('for the schema %j, %s is read as %j', (schema, text, expected) => {
  expect(typedBy(schema, text, 'f')).toBe(expected)
})

test.each([
  'postgres://me:hunter2@db.test:5432/belay',
  'postgres://me:hun@ter2@db.test:5432/belay?sslmode=require',
  'postgres://db.test:5432/belay?user=me@corp&password=hunter2',
])('%s is named without its password', (url) => {
  expect(databaseName(url)).toBe('db.test:5432/belay')
})

test('a field has to be known, unless the schema is silent or invites others', () => {
  const schema = { properties: { text: {} } }
  expect(() => fieldOf('txt=a', '--set', schema, [])).toThrow('--set txt: there is no such field')
  expect(fieldOf('txt=a=b', '--set', schema, ['txt'])).toEqual(['txt', 'a=b'])
  for (const open of [undefined, {}, { ...schema, additionalProperties: {} }]) {
    expect(fieldOf('txt=a', '--set', open, [])).toEqual(['txt', 'a'])
  }
})

test('init suggests npx only where Belay is installed', async () => {
  const installed = temporaryFolder({ 'package.json': '{}', 'node_modules/.bin/belay': '' })
  expect((await runCommand(['init'], { cwd: installed })).stdout).toContain('  npx belay dev')
  expect((await runCommand(['init'], { cwd: temporaryFolder() })).stdout).toContain('  belay dev')
})

test("a change to the config's imports is noticed once, and other files are not watched", () => {
  const cwd = temporaryFolder({ 'belay.config.ts': "import './tools/a.js'", 'tools/a.ts': "export * from '../later'" })
  const changes = new Changes(() => sourcesOf(join(cwd, 'belay.config.ts')))
  const rounds = () => [changes.poll(), changes.poll(), changes.poll()]
  writeFileSync(join(cwd, 'written-by-a-tool.ts'), '')
  expect(rounds()).toEqual([false, false, false])
  writeFileSync(join(cwd, 'later.ts'), '')
  expect(rounds()).toEqual([false, true, false])
})

test.each([
  ['echo "Error: no test specified" && exit 1', 'tsx --test test/*.test.ts'],
  ['jest', 'jest'],
])('init turns the test script %s into %s, and keeps the rest of package.json', async (before, after) => {
  const manifest = (test) => ({ name: 'mine', scripts: { build: 'tsc', test } })
  const cwd = temporaryFolder({ 'package.json': JSON.stringify(manifest(before)) })
  await runCommand(['init'], { cwd })
  expect(JSON.parse(readFileSync(join(cwd, 'package.json'), 'utf8'))).toEqual(manifest(after))
})

test("validate points out a policy's tool names that match no tool", async () => {
  const config = `export default {
    graphs: './graphs',
    tools: [{ name: 'restart', description: 'Restarts.', risk: 'reversible', input: { type: 'object' }, run() {} }],
    policies: [
      { tool: 'restrat', deny: 'No.' },
      { tool: 'restart', require: "size(calls.filter(c, c.tool == 'Restart')) < 2", expected: 'at most two' },
    ],
  }`
  const cwd = temporaryFolder({ 'belay.config.mjs': config, 'graphs/a.yaml': value('a') })
  const { stderr } = await runCommand(['validate'], { cwd })
  expect(stderr).toContain('The policy on restrat matches no tool. Correct the name: did you mean "restart"?')
  expect(stderr).toContain('looks for "Restart", which is no tool. Correct the name: did you mean "restart"?')
})
