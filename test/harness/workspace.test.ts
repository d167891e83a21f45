import { execFileSync, spawnSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { setImmediate as tick } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { allowedSource } from '../../harness/workspace/source.js'
import { writeRules } from '../../harness/workspace/write-rules.js'
import { put, temporaryFolder } from '../support/folders.js'
import { commitAll, git, memoryBlobs, refusal, sourceRepo, worker } from './workspace-support.js'

const at = (checkpoint, spec = {}, more = {}) => ({ id: 'one', spec, checkpoint, ...more })
const writing =
  (files) =>
  async ({ folder }) =>
    put(folder, files)
const reading =
  (path) =>
  async ({ folder }) =>
    fs.readFileSync(join(folder, path), 'utf8')
const listing = async ({ folder }) => fs.readdirSync(folder, { recursive: true }).sort()

describe('checkpoints', () => {
  test('another worker restores files, modes, links, empty folders and deletions', async () => {
    const blobs = memoryBlobs()
    const first = worker(blobs)
    const one = await first.use(at(null), writing({ 'gone.txt': 'x', 'bin/run': 'go', constructor: 'odd' }))
    const two = await first.use(at(one.checkpoint), async ({ folder }) => {
      fs.rmSync(join(folder, 'gone.txt'))
      fs.chmodSync(join(folder, 'bin/run'), 0o750)
      fs.symlinkSync('bin/run', join(folder, 'link'))
      fs.mkdirSync(join(folder, 'empty'))
    })
    const restored = await worker(blobs).use(at(two.checkpoint), async (workspace) => ({
      paths: await listing(workspace),
      mode: fs.statSync(join(workspace.folder, 'bin/run')).mode & 0o777,
      link: fs.readlinkSync(join(workspace.folder, 'link')),
    }))
    const paths = ['bin', 'bin/run', 'constructor', 'empty', 'link']
    expect(restored).toEqual({ ...two, result: { paths, mode: 0o750, link: 'bin/run' } })
    expect(two.fingerprint).not.toBe(one.fingerprint)
  })

  test('only what changed is stored, and is enough for a restore', async () => {
    const repo = sourceRepo({ 'base.txt': 'base' })
    const blobs = memoryBlobs()
    const workspaces = worker(blobs, { repos: [repo] })
    const one = await workspaces.use(at(null, { repo }), writing({ a: 'a', b: 'b' }))
    expect(blobs.puts.splice(0)).toHaveLength(3)
    const two = await workspaces.use(at(one.checkpoint, { repo }), writing({ a: 'a', b: 'c' }))
    expect(blobs.puts.splice(0)).toHaveLength(2)
    expect((await workspaces.use(at(two.checkpoint, { repo }), listing)).checkpoint).toBe(two.checkpoint)
    expect(blobs.puts).toEqual([])

    expect((await worker(blobs, { repos: [repo] }).use(at(two.checkpoint, { repo }), reading('b'))).result).toBe('c')
  })

  test('a folder goes back to an older checkpoint, and leftovers are discarded', async () => {
    const workspaces = worker()
    const one = await workspaces.use(at(null), writing({ 'a/b': 'one' }))
    const two = await workspaces.use(at(one.checkpoint), async ({ folder }) => {
      fs.rmSync(join(folder, 'a'), { recursive: true })
      put(folder, { a: 'two' })
      return folder
    })
    put(two.result, { leftover: 'x' })
    expect((await workspaces.use(at(one.checkpoint), listing)).result).toEqual(['a', 'a/b'])
    expect((await workspaces.use(at(null), listing)).result).toEqual([])
  })

  test('a link left in place of a folder is not written through on restore', async () => {
    const outside = temporaryFolder({ b: 'mine' })
    const workspaces = worker()
    const one = await workspaces.use(at(null), async ({ folder }) => {
      put(folder, { 'a/b': 'theirs' })
      return folder
    })
    fs.rmSync(join(one.result, 'a'), { recursive: true })
    fs.symlinkSync(outside, join(one.result, 'a'))
    expect((await workspaces.use(at(one.checkpoint), reading('a/b'))).result).toBe('theirs')
    expect(fs.readFileSync(join(outside, 'b'), 'utf8')).toBe('mine')
  })

  test('pipes are dropped and the set-uid bit is cleared', async () => {
    const { result: folder } = await worker().use(at(null), async ({ folder }) => {
      execFileSync('mkfifo', [join(folder, 'pipe')])
      put(folder, { tool: 'x' })
      fs.chmodSync(join(folder, 'tool'), 0o4755)
      return folder
    })
    expect(fs.readdirSync(folder)).toEqual(['tool'])
    expect(fs.statSync(join(folder, 'tool')).mode & 0o7777).toBe(0o755)
  })

  test('files and folders without permissions are still saved and removed', async () => {
    const workspaces = worker()
    const { checkpoint, result: folder } = await workspaces.use(at(null), async ({ folder }) => {
      put(folder, { 'locked/file': 'x' })
      for (const path of ['locked/file', 'locked']) fs.chmodSync(join(folder, path), 0)
      return folder
    })
    fs.chmodSync(join(folder, 'locked'), 0)
    await workspaces.release('one')
    expect(fs.existsSync(folder)).toBe(false)
    expect((await workspaces.use(at(checkpoint), reading('locked/file'))).result).toBe('x')
  })

  test('growing past the size limit is refused, and the workspace stays usable', async () => {
    const workspaces = worker(memoryBlobs(), { maxSizeMb: 1 })
    const { checkpoint } = await workspaces.use(at(null), writing({ small: 'x' }))
    const grow = workspaces.use(at(checkpoint), writing({ big: Buffer.alloc(2 ** 21) }))
    await expect(grow).rejects.toMatchObject(refusal(/size limit/))
    expect((await workspaces.use(at(checkpoint), listing)).result).toEqual(['small'])
  })
})

describe('sharing a worker', () => {
  test('twenty workspaces write the same name and each reads its own', async () => {
    const workspaces = worker()
    const ids = Array.from({ length: 20 }, (_, index) => `run-${index}`)
    const read = ids.map(async (id) => {
      const { checkpoint } = await workspaces.use(at(null, {}, { id }), writing({ 'out.txt': id }))
      return (await workspaces.use(at(checkpoint, {}, { id }), reading('out.txt'))).result
    })
    expect(await Promise.all(read)).toEqual(ids)
  })

  test('users of one workspace take turns, even after a failure', async () => {
    const workspaces = worker()
    const { checkpoint } = await workspaces.use(at(null), listing)
    const log = []
    const use = (name) =>
      workspaces.use(at(checkpoint), async () => {
        log.push(`${name} in`)
        for (let turn = 0; turn < 200; turn++) await tick()
        log.push(`${name} out`)
        throw new Error(name)
      })
    await Promise.allSettled([use('a'), use('b')])
    expect(log).toEqual(['a in', 'a out', 'b in', 'b out'])
  })

  test('release and sweep remove folders, which come back when needed', async () => {
    const root = temporaryFolder()
    const workspaces = worker(memoryBlobs(), { idleTimeout: '0s' }, root)
    const where = async ({ folder }) => folder
    const { checkpoint } = await workspaces.use(at(null), writing({ a: 'a' }))
    for (const clean of [() => workspaces.release('one'), () => workspaces.sweep()]) {
      const { result: folder } = await workspaces.use(at(checkpoint), where)
      await clean()
      expect(fs.existsSync(folder)).toBe(false)
      expect((await workspaces.use(at(checkpoint), reading('a'))).result).toBe('a')
    }

    const [own] = fs.readdirSync(root)
    const dead = own.replace(/-\d+-/, `-${spawnSync('true').pid}-`)
    put(root, { [`${dead}/file`]: 'x', 'unrelated/file': 'x' })
    await worker(memoryBlobs(), {}, root).sweep()
    expect(fs.readdirSync(root)).toEqual(expect.arrayContaining([own, 'unrelated']))
    expect(fs.readdirSync(root)).not.toContain(dead)
  })
})

describe('write rules', () => {
  test.each([
    [['src/**'], [], 'src/.env', true],
    [['src/**'], [], 'srcs/a', false],
    [['*.md'], [], 'docs/a.md', false],
    [['docs/'], [], 'docs/a/b.md', true],
    [['src/**', '!src/auth'], [], 'src/auth/key.js', false],
    [['src/**', '!src/auth'], [], 'README.md', false],
    [['src/**'], ['./src/a.js'], 'src/a.js', true],
    [['src/**'], ['src/a.js'], 'src/b.js', false],
    [['src/**'], ['test'], 'test/a.js', false],
    [undefined, ['pages/[id].js'], 'pages/[id].js', true],
    [[], [], 'a', false],
  ])('write %j with fence %j on %s: %s', (write, fence, path, allowed) => {
    expect(writeRules(write, fence).allows(path)).toBe(allowed)
  })

  test('a forbidden change undoes the whole call and says what is allowed', async () => {
    const repo = sourceRepo({ 'src/a.js': 'a', 'test/a.js': 'test' })
    const workspaces = worker(memoryBlobs(), { repos: [repo] })
    const spec = { repo, write: ['src/**'] }
    const { checkpoint, result: folder } = await workspaces.use(at(null, spec), async ({ folder }) => folder)
    const cheat = workspaces.use(at(checkpoint, spec), async () => {
      put(folder, { 'src/a.js': 'b' })
      fs.rmSync(join(folder, 'test'), { recursive: true })
    })
    await expect(cheat).rejects.toMatchObject(refusal(/changed test\/a\.js.*undone.*src\/\*\*/))
    expect(['src/a.js', 'test/a.js'].map((path) => fs.readFileSync(join(folder, path), 'utf8'))).toEqual(['a', 'test'])
  })

  test('ignored litter outside the rules is dropped without a refusal', async () => {
    const repo = sourceRepo({ '.gitignore': 'coverage/\n', 'src/a.js': 'a' })
    const workspaces = worker(memoryBlobs(), { repos: [repo] })
    const spec = { repo, write: ['src/**'] }
    const { checkpoint } = await workspaces.use(at(null, spec), listing)
    expect((await workspaces.use(at(checkpoint, spec), writing({ 'coverage/a/b': 'x' }))).checkpoint).toBe(checkpoint)
  })

  test.each([
    ['an absolute link', (outside) => ({ out: outside })],
    ['a link upwards', () => ({ out: '../git' })],
    ['a link that escapes through another', () => ({ here: '.', out: 'here/..' })],
  ])('%s is refused', async (_name, links) => {
    const plant = async ({ folder }) => {
      for (const [name, target] of Object.entries(links(temporaryFolder()))) fs.symlinkSync(target, join(folder, name))
    }
    await expect(worker().use(at(null), plant)).rejects.toMatchObject(refusal(/changed out,.*symbolic link/))
  })
})

describe('git', () => {
  test('the first checkpoint pins the ref, and commits reach another worker and the source', async () => {
    const repo = sourceRepo({ 'old.txt': 'old' })
    const base = commitAll(repo, { 'a.txt': 'one\n' })
    git(repo, 'tag', '--annotate', '--message', 'v1', 'v1')
    const [blobs, config, spec] = [memoryBlobs(), { repos: [repo] }, { repo, ref: 'v1' }]
    const first = worker(blobs, config)
    const commit = async ({ repository }) => repository.commit('Fix it')
    const edited = await first.use(at(null, spec), writing({ 'a.txt': 'two\n' }))
    const one = await first.use(at(edited.checkpoint, spec), commit)
    expect(one.fingerprint).toBe(edited.fingerprint)
    const two = await first.use(at(one.checkpoint, spec), async (workspace) => {
      fs.renameSync(join(workspace.folder, 'old.txt'), join(workspace.folder, 'nëw.txt'))
      return commit(workspace)
    })
    commitAll(repo, { 'later.txt': 'x' })
    git(repo, 'tag', '--force', 'v1')

    const { result } = await worker(blobs, config).use(at(two.checkpoint, spec), async ({ folder, repository }) => {
      git(repo, 'fetch', folder, 'HEAD')
      git(repo, 'merge', '--no-edit', 'FETCH_HEAD')
      return repository.diff(10_000)
    })
    expect(result).toMatchObject({ base, head: two.result.commit, paths: ['a.txt', 'nëw.txt', 'old.txt'] })
    expect(git(repo, 'ls-files', '-z').split('\0')).toEqual(['a.txt', 'later.txt', 'nëw.txt', ''])

    const back = await first.use(at(edited.checkpoint, spec), ({ repository }) => repository.diff(10_000))
    expect(back.result).toMatchObject({ head: base, paths: ['a.txt'] })
  })

  test('.gitattributes cannot hide a change from the diff or rewrite a file', async () => {
    const repo = sourceRepo({ 'a.txt': 'one\n' })
    const { result } = await worker(memoryBlobs(), { repos: [repo] }).use(at(null, { repo }), async (workspace) => {
      put(workspace.folder, { '.gitattributes': '* -diff text=auto\n', 'a.txt': 'two\r\n' })
      return workspace.repository.diff(10_000)
    })
    expect(result.diff).toContain('+two\r\n')
  })

  test.each(['.git/config', 'nested/.git/config', '.GIT/config'])('%s is never obeyed or kept', async (path) => {
    const marker = join(temporaryFolder(), 'ran')
    const repo = sourceRepo({ a: 'a' })
    const use = worker(memoryBlobs(), { repos: [repo] }).use(at(null, { repo }), async ({ folder, repository }) => {
      if (!path.startsWith('nested')) fs.rmSync(join(folder, '.git'))
      put(folder, { [path]: `[core]\nfsmonitor = touch '${marker}'\n` })
      return repository.commit('Plant')
    })
    await expect(use).rejects.toMatchObject(refusal(/\.git/))
    expect(fs.existsSync(marker)).toBe(false)
  })

  test('an unknown ref is refused by name', async () => {
    const repo = sourceRepo({ a: 'a' })
    const use = worker(memoryBlobs(), { repos: [repo] }).use(at(null, { repo, ref: 'nope' }), listing)
    await expect(use).rejects.toMatchObject(refusal(/no branch.*"nope"/))
  })

  const allowed = ['/srv/repos/*', 'https://token@git.example.com/team/*', 'https://*.example.org/app']
  test.each([
    ['repos/app', '/srv/repos/app'],
    ['https://token@git.example.com/team/app.git', 'https://token@git.example.com/team/app.git'],
  ])('the repository %s is allowed', (repo, located) => {
    expect(allowedSource({ repo }, allowed, '/srv')).toEqual({ repo: located, ref: 'HEAD' })
  })

  test.each([
    '/srv/repos/../other',
    '--upload-pack=x',
    'https://token@git.example.com/team/%2e%2e',
    'https://other.test#.example.org/app',
    'https://ann@example.com:token@other.test/app',
  ])('the repository %s is refused, without showing credentials', (repo) => {
    expect(() => allowedSource({ repo }, allowed, '/srv')).toThrow(/^(?!.*token).*not in workspaces\.repos/)
  })

  test.each(['--upload-pack=x', 'a:b', '+main', 'main~1', 'a..b', ''])('the ref "%s" is refused', (ref) => {
    expect(() => allowedSource({ repo: '/srv/repos/app', ref }, allowed, '/')).toThrow(/workspace\.ref must be/)
  })
})
