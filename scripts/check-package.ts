// Installs the last commit outside the checkout, from a tarball and from a git URL, and uses it as a newcomer would.
// It takes minutes and needs the package registry, so it is not part of `npm test`. Usage: [tarball] [git]

import assert from 'node:assert/strict'
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { basename, join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { promisify } from 'node:util'
import { makePdf, makeWord, scanPage } from '../test/support/documents.js'
import { startScriptedModel } from '../test/support/scripted-model.js'
import { checkTestKit, writeTypeScript } from './check-typescript.js'

const checkout = fileURLToPath(new URL('..', import.meta.url))
const { devDependencies } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'))
const scratch = mkdtempSync(join(tmpdir(), 'belay-package-'))
const clone = join(scratch, 'clone')
const inherited = Object.entries(process.env).filter(
  ([name]) =>
    !/^(DATABASE_URL$|TEMPORAL_|OPENAI_|ANTHROPIC_|GEMINI_|BELAY_|npm_(?!config_(registry|cache|userconfig)$))/.test(
      name,
    ),
)
const env = { ...Object.fromEntries(inherited), BELAY_PORT: '0' }

const OWN_TOOL = `import { defineTool, z } from 'belay'
const shout = (text: string): string => text.toUpperCase()
export const loud = defineTool({
  name: 'loud', description: 'Shouts.', risk: 'read', input: z.object({ text: z.string() }), run: ({ text }) => shout(text),
})`
const OWN_GRAPH = 'nodes: { a: { type: tool, tool: loud, args: "${{ input }}" } }\noutput: "${{ nodes.a }}"\n'
const READING_GRAPH = 'nodes: { a: { type: tool, tool: read_document, args: { id: "${{ input.file.id }}" } } }\n'
const OWN_PROGRAM = `import { BelayClient, type Run } from 'belay'
const client = new BelayClient({ url: process.argv[2] ?? '' })
const run: Run = await client.wait((await client.submit({ graph: 'shout', input: { text: 'sdk' } })).id)
console.log(run.output)`
const MISTAKES = `import { type BelayClient, defineGraph, defineTool, z } from 'belay'
// @ts-expect-error
defineGraph({ nodes: { a: { type: 'agent', promt: 'Hello' } } })
// @ts-expect-error
defineTool({ name: 't', description: '', risk: 'read', input: z.object({ n: z.number() }), run: ({ n }) => n.trim() })
// @ts-expect-error
export const decide = (client: BelayClient) => client.decide('id', { decision: 'maybe' })
// @ts-expect-error
export const done = async (client: BelayClient) => (await client.wait('id')).status === 'done'`

async function run(cwd: string, program: string, ...args: string[]): Promise<string> {
  console.error(`$ ${[basename(program), ...args].join(' ')}`)
  return (await promisify(execFile)(program, args, { cwd, env, maxBuffer: 2 ** 26 })).stdout
}

async function pack(): Promise<string> {
  await run(clone, 'npm', 'ci', '--no-audit', '--no-fund')
  assert(!readdirSync(clone).includes('dist'), 'npm ci in a checkout must not build')
  return join(scratch, (await run(clone, 'npm', 'pack', '--pack-destination', scratch)).trim().split('\n').at(-1) ?? '')
}

async function checkConsole(url: string): Promise<void> {
  const page = await (await fetch(`${url}/`)).text()
  const script = /<script[^>]* src="([^"]+)"/.exec(page)?.[1]
  assert(script, `The console is missing: ${page.slice(0, 200)}`)
  assert.match((await fetch(new URL(script, `${url}/`))).headers.get('content-type') ?? '', /javascript/)
}

/** With the libraries' declarations checked too, so that a type which an install lacks cannot pass as `any`. */
async function checkTypes(project: string): Promise<void> {
  writeFileSync(join(project, 'mistakes.mts'), MISTAKES)
  const tsc = join(checkout, 'node_modules', 'typescript', 'bin', 'tsc')
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022']
  const files = ['belay.config.ts', 'submit.mts', 'mistakes.mts', ...writeTypeScript(project)]
  await run(project, process.execPath, tsc, ...options, ...files)
}

async function checkInstall(name: string, spec: string, model: Record<string, string> | undefined): Promise<void> {
  const project = join(scratch, `my ${name} project`)
  mkdirSync(project)
  writeFileSync(join(project, 'package.json'), '{ "private": true }')
  await run(project, 'npm', 'install', '--no-audit', '--no-fund', spec)
  const program = join(project, 'node_modules', '.bin', 'belay')

  await run(project, program, 'init')
  const config = join(project, 'belay.config.ts')
  const starter = readFileSync(config, 'utf8')
  writeFileSync(config, `import { loud } from './loud.js'\n${starter.replace('tools: [', 'tools: [loud, ')}`)
  writeFileSync(join(project, 'loud.ts'), OWN_TOOL)
  writeFileSync(join(project, 'graphs', 'shout.yaml'), OWN_GRAPH)
  writeFileSync(join(project, 'graphs', 'read.yaml'), READING_GRAPH)
  writeFileSync(join(project, 'submit.mts'), OWN_PROGRAM)

  await checkTypes(project)
  await checkTestKit(project, run, devDependencies.vitest)

  const dev = spawn(program, ['dev', '--json'], {
    cwd: project,
    env: { ...env, ...model },
    stdio: ['ignore', 'pipe', 2],
  })
  const exited = once(dev, 'exit')
  try {
    let url: string | undefined
    for await (const line of createInterface({ input: dev.stdout })) {
      url = JSON.parse(line).url
      if (url) break
    }
    assert(url, 'belay dev ended before it was ready')
    dev.stdout.resume()
    const belay = async (...args: string[]) => JSON.parse(await run(project, program, ...args, '--json', '--url', url))
    await checkConsole(url)
    assert.equal((await belay('run', 'shout', '--set', 'text=mine')).output, 'MINE')
    assert.equal(await run(project, process.execPath, '--import', 'tsx', 'submit.mts', url), 'SDK\n')
    // Documents are parsed by a program of the package that nothing imports.
    for (const { name, bytes } of [makePdf(['Terms', scanPage()]), makeWord(['Terms'])]) {
      writeFileSync(join(project, name), bytes)
      assert.equal((await belay('run', 'read', '--file', `file=${name}`)).output.a.pages[0].text, 'Terms')
    }

    const job = model ? ['draft', '--set', 'topic=news'] : ['announce', '--set', 'text=Some news.']
    const waiting = await belay('run', ...job).catch((error) => JSON.parse(error.stdout))
    assert.equal(waiting.status, 'waiting')
    await belay('approve', (await belay('approvals')).data[0].id)
    const { output } = await belay('watch', waiting.id)
    assert.equal(readFileSync(join(project, output.file), 'utf8'), 'Some news.\n')
    assert.deepEqual((await belay('eval', 'evals/announce.yaml')).passK, [1])
  } finally {
    dev.kill('SIGTERM')
    await exited
  }
  console.log(`${name}: works ${model ? 'with a scripted model' : 'without a model'}`)
}

const ways = process.argv.length > 2 ? process.argv.slice(2) : ['tarball', 'git']
const model = await startScriptedModel(() => 'Some news.')
try {
  await run(scratch, 'git', 'clone', '--quiet', checkout, clone)
  if (ways.includes('tarball')) await checkInstall('tarball', await pack(), undefined)
  const scripted = { OPENAI_BASE_URL: model.url, BELAY_MODEL: 'scripted' }
  if (ways.includes('git')) await checkInstall('git', `git+${pathToFileURL(clone)}`, scripted)
  rmSync(scratch, { recursive: true, force: true })
} catch (error) {
  console.error(error, `\nThe files are in ${scratch}.`)
  process.exitCode = 1
} finally {
  await model.close()
}
