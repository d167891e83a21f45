import * as fs from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { z } from 'zod'
import { readSettings } from '../../config/settings.js'
import { schemaProblem } from '../../core/schema/validate.js'
import { readAgentsFile } from '../../harness/builtin/agents-file.js'
import { builtinTools } from '../../harness/builtin/builtin-tools.js'
import { describeSkills, loadSkills } from '../../harness/builtin/skills.js'
import { toolFiles } from '../../harness/documents/tool-files.js'
import { Sandbox } from '../../harness/sandbox/sandbox.js'
import { makePdf } from '../support/documents.js'
import { temporaryFolder } from '../support/folders.js'
import { commitAll, memoryBlobs, refusal, sourceRepo, toolFailure, worker } from './workspace-support.js'

const { bubblewrapFolder } = readSettings()
const sandbox = new Sandbox({ commands: ['node'] }, { path: process.env.PATH, bubblewrapFolder })
const signal = new AbortController().signal

/** Calls tools as a run does: each on the checkpoint that the one before left. */
function agent(spec = {}, dependencies = {}) {
  const config = { workspaces: { repos: spec.repo ? [spec.repo] : [] } }
  const workspaces = worker(memoryBlobs(), config.workspaces)
  const tools = builtinTools(config, { sandbox, ...dependencies })
  let checkpoint = null
  return async (name, args = {}, { fence, ...context } = {}) => {
    const tool = tools.find((candidate) => candidate.name === name)
    const run = (openWorkspace) =>
      tool.run(tool.input.parse(args), { signal, ...dependencies, openWorkspace, ...context })
    if (!tool.usesWorkspace) return run(undefined)
    const used = await workspaces.use({ id: 'a', spec, checkpoint, fence }, run)
    checkpoint = used.checkpoint
    return used.result
  }
}

test('tools that need config exist only with it, and every input is a usable JSON Schema', () => {
  const config = { workspaces: { repos: ['/r'] }, fetch: { hosts: ['a.test'] }, sql: { main: { url: 'postgres://' } } }
  const all = builtinTools(config, { sandbox, skills: [{ name: 'a' }] })
  const always = builtinTools({}, {}).map(({ name }) => name)
  const optional = all.map(({ name }) => name).filter((name) => !always.includes(name))
  expect(optional).toEqual(['git_diff', 'git_commit', 'run_command', 'fetch_url', 'query_sql', 'load_skill'])
  for (const { input } of all) expect(schemaProblem(z.toJSONSchema(input))).toBeUndefined()
})

describe('files', () => {
  test('write, edit, read, list, search and delete', async () => {
    const call = agent()
    await call('write_file', { path: 'src/a.js', content: 'let a = 1\r\nlet b = 1\r\n' })
    await call('write_file', { path: '/workspace/README.md', content: 'Let it be' })
    await call('edit_file', { path: 'src/a.js', oldText: '1\nlet b', newText: '$&\nlet c' })
    expect(await call('read_file', { path: 'src/a.js' })).toBe('let a = $&\r\nlet c = 1\r\n')
    expect(await call('list_files')).toEqual({ files: ['README.md', 'src/a.js'], truncated: false })
    expect((await call('list_files', { glob: '**/*.md' })).files).toEqual(['README.md'])
    expect((await call('search_files', { query: '$&' })).matches).toEqual([
      { path: 'src/a.js', line: 1, text: 'let a = $&' },
    ])
    expect((await call('search_files', { query: '^let [ci]', regex: true, ignoreCase: true })).matches).toHaveLength(2)
    await call('delete_file', { path: 'README.md' })
    expect((await call('list_files')).files).toEqual(['src/a.js'])
  })

  test('a search covers text in any encoding, and names the documents and large files that it passes over', async () => {
    const repo = sourceRepo({
      'latin.csv': Buffer.from('INV-7;Müller', 'latin1'),
      'windows.txt': Buffer.from('\uFEFFINV-7 paid', 'utf16le'),
      'invoice.pdf': makePdf(['INV-7']).bytes,
      'large.log': 'INV-7\n'.padEnd(11 * 2 ** 20),
      program: Buffer.from('\0INV-7'),
    })
    const { matches, notSearched } = await agent({ repo })('search_files', { query: 'INV-7' })
    expect(matches.map(({ path }) => path)).toEqual(['latin.csv', 'windows.txt'])
    expect(notSearched).toEqual(['invoice.pdf', 'large.log'])
  })

  test('an edit is refused if its text occurs twice, even where the two overlap', async () => {
    const call = agent()
    await call('write_file', { path: 'a', content: '0,0,0' })
    await expect(call('edit_file', { path: 'a', oldText: '0,0', newText: '0,5' })).rejects.toMatchObject(
      toolFailure(/occurs 2 times/),
    )
  })

  test('a long file comes in parts', async () => {
    const call = agent()
    await call('write_file', { path: 'a', content: '1\n2\n3\n4\n' })
    expect(await call('read_file', { path: 'a', startLine: 2, lineCount: 2 })).toBe(
      '2\n3\n[Lines 2 to 3 of 4. Read on with startLine 4.]',
    )
  })

  test.each([
    ['read_file', { path: 'missing' }, /^missing does not exist/],
    ['read_file', { path: 'src' }, /^src is a folder/],
    ['read_file', { path: 'src/a', startLine: 9 }, /only 1 lines/],
    ['write_file', { path: 'src/a/b', content: '' }, /a file stands where/],
    ['edit_file', { path: 'src/a', oldText: 'y', newText: '' }, /not in src\/a/],
    ['edit_file', { path: 'src/a', oldText: 'x', newText: '' }, /occurs 2 times/],
    ['delete_file', { path: 'src' }, /not empty/],
    ['search_files', { query: '(', regex: true }, /missing closing/],
  ])('%s with %j says what is wrong', async (name, args, message) => {
    const call = agent()
    await call('write_file', { path: 'src/a', content: 'x x' })
    await expect(call(name, args)).rejects.toMatchObject(toolFailure(message))
  })

  test('no path leads out of the workspace, even through a link in the repository', async () => {
    const outside = temporaryFolder({ 'secret.txt': 'secret' })
    const repo = sourceRepo({ a: 'a' })
    fs.symlinkSync(outside, join(repo, 'out'))
    fs.symlinkSync(join(outside, 'new.txt'), join(repo, 'dangling'))
    fs.symlinkSync(join(outside, 'secret.txt'), join(repo, 'AGENTS.md'))
    commitAll(repo, {})
    const call = agent({ repo })
    for (const path of [join(outside, 'secret.txt'), '../git/config', 'out/secret.txt', 'dangling', '.git', 'a\0']) {
      await expect(call('read_file', { path })).rejects.toMatchObject(refusal(/./))
      await expect(call('write_file', { path, content: 'x' })).rejects.toMatchObject(refusal(/./))
      await expect(call('list_files', { path })).rejects.toMatchObject(refusal(/./))
    }
    expect((await call('search_files', { query: 'secret' })).matches).toEqual([])
    const request = { id: 'a', spec: { repo }, checkpoint: null }
    expect((await worker(memoryBlobs(), { repos: [repo] }).use(request, readAgentsFile)).result).toBeUndefined()
    await call('delete_file', { path: 'out' })
    expect(fs.readdirSync(outside)).toEqual(['secret.txt'])
  })

  test('write globs and the fence hold for where a link leads', async () => {
    const repo = sourceRepo({ 'src/a.js': 'a', 'test/a.js': 'test' })
    fs.symlinkSync('../test/a.js', join(repo, 'src/link.js'))
    commitAll(repo, {})
    const call = agent({ repo, write: ['src/**'] })
    const write = (path, fence) => call('write_file', { path, content: 'x' }, { fence })
    await expect(write('src/link.js')).rejects.toMatchObject(refusal(/not change test\/a\.js.*src\/\*\*/))
    await expect(write('src/b.js', ['src/a.js'])).rejects.toMatchObject(refusal(/fence.*src\/a\.js/))
    expect(await write('src/a.js', ['src/a.js'])).toEqual({ path: 'src/a.js', bytes: 1 })
  })

  test('a graph without a workspace is told to add one', async () => {
    const call = agent()('read_file', { path: 'a' }, { openWorkspace: undefined })
    await expect(call).rejects.toMatchObject(refusal(/Add `workspace/))
  })

  test('AGENTS.md is read', async () => {
    const repo = sourceRepo({ 'AGENTS.md': 'Run the tests.\n' })
    const request = { id: 'a', spec: { repo }, checkpoint: null }
    expect((await worker(memoryBlobs(), { repos: [repo] }).use(request, readAgentsFile)).result).toBe('Run the tests.')
  })
})

test.runIf(process.platform === 'linux')(
  "a command's changes are kept inside the rules and undone outside",
  async () => {
    const call = agent({ write: ['out/**'] })
    const write = (path) => ({
      argv: ['node', '-e', `fs.mkdirSync('out', { recursive: true }); fs.writeFileSync('${path}', '')`],
    })
    expect(await call('run_command', write('out/a'))).toMatchObject({ exitCode: 0 })
    await expect(call('run_command', write('b'))).rejects.toMatchObject(refusal(/changed b,/))
    expect((await call('list_files')).files).toEqual(['out/a'])
  },
)

test('the diff covers committed and new files, and an empty commit is not made', async () => {
  const call = agent({ repo: sourceRepo({ 'a.txt': 'one\n' }) })
  await call('write_file', { path: 'a.txt', content: 'two\n' })
  const made = await call('git_commit', { message: '--amend' })
  expect(made).toMatchObject({ created: true, paths: ['a.txt'] })
  expect(await call('git_commit', { message: 'Again' })).toEqual({ commit: made.commit, created: false, paths: [] })
  await call('write_file', { path: 'b.txt', content: 'new\n' })
  expect(await call('git_diff')).toMatchObject({
    paths: ['a.txt', 'b.txt'],
    diff: expect.stringContaining('-one\n+two'),
  })
})

test('uploads are read, copied in and saved out', async () => {
  const image = Buffer.from('89504e470d0a1a0a', 'hex')
  const uploads = { text: { name: 'a.txt', bytes: Buffer.from('hello') }, image: { name: '../a.png', bytes: image } }
  const call = agent({}, { files: toolFiles({ get: async (id) => uploads[id], put: async (file) => file }, signal) })
  expect(await call('read_upload', { id: 'text' })).toBe('hello')
  await expect(call('read_upload', { id: 'image' })).rejects.toMatchObject(toolFailure(/not UTF-8/))
  await expect(call('import_file', { id: 'none' })).rejects.toMatchObject(toolFailure(/No uploaded file/))
  expect(await call('import_file', { id: 'image' })).toEqual({ path: 'a.png', bytes: 8 })
  expect(await call('export_file', { path: 'a.png' })).toEqual({ name: 'a.png', type: 'image/png', bytes: image })
})

test('a document in the workspace is read as text', async () => {
  const call = agent({}, { files: { get: async () => makePdf(['One', 'Two']) } })
  await call('import_file', { id: 'pdf', path: 'report' })
  expect(await call('read_file', { path: 'report' })).toBe('[Page 1 of 2]\nOne\n\n[Page 2 of 2]\nTwo\n')
})

test("notes are added under the call's key, and read by their kind", async () => {
  const rows = new Map()
  const call = agent(
    {},
    { notes: { list: async () => [...rows.values()], add: async (note, key) => rows.set(key, note) } },
  )
  await call('add_note', { kind: 'tried', text: 'a cache' }, { idempotencyKey: 'k1' })
  expect([...rows.keys()]).toEqual(['k1'])
  expect(await call('read_notes')).toEqual({ goal: [], tried: ['a cache'], never_touch: [] })
})

describe('skills', () => {
  test('are named in the prompt and read on demand, with their own files only', async () => {
    const folder = temporaryFolder({
      'release/SKILL.md': '---\ndescription: Cut a release\n---\nTag it.\n',
      'release/steps/list.md': 'Step one',
      'release/.env': 'secret',
      'other.txt': 'secret',
    })
    const skills = loadSkills([folder])
    expect(describeSkills(skills)).toContain('- release: Cut a release')
    const call = agent({}, { skills })
    expect(await call('load_skill', { name: 'release' })).toBe('Tag it.\n\nFiles of this skill: steps/list.md')
    expect(await call('load_skill', { name: 'release', file: 'steps/list.md' })).toBe('Step one')
    for (const file of ['../other.txt', '.env']) {
      await expect(call('load_skill', { name: 'release', file })).rejects.toMatchObject(refusal(/not a file of/))
    }
  })

  test('a broken one is named', () => {
    expect(() => loadSkills([temporaryFolder({ 'bad/SKILL.md': 'No header' })])).toThrow(/bad\/SKILL\.md.*description/)
  })
})
