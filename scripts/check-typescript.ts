// The part of the package check that writes graphs and tests in TypeScript, in a project that has installed Belay.

import assert from 'node:assert/strict'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

type Run = (cwd: string, program: string, ...args: string[]) => Promise<string>

const NOTE = `import { defineTool } from 'belay'
import { graph, text, z } from 'belay'

export const send = defineTool({
  name: 'send', description: 'Sends a note.', risk: 'irreversible',
  input: z.object({ to: z.string(), words: z.number() }), run: () => ({ sent: true }),
})

export const note = graph('note', { input: z.object({ to: z.string() }) }, (g) => {
  const draft = g.agent('draft', { prompt: text\`Write to \${g.input.to}\`, schema: z.object({ body: z.string() }) })
  const words = g.code('words', { body: draft.body }, ({ body }) => body.split(' ').length)
  return { sent: g.tool('send', send, { to: g.input.to, words }).sent, words }
})`
const TRY_NOTE = `
const belay = await testBelay({ tools: [send], graphs: [note], models: { default: scripted([{ body: 'one two three' }]) } })
const run = await belay.run(note, { to: 'team' }, { decide: (approval) => ({ decision: 'approve' }) })
await belay.close()`
const IMPORTS = `import { scripted, testBelay } from 'belay/testing'
import { note, send } from './note.mjs'`
const PROGRAM = `${IMPORTS}
${TRY_NOTE}
const words: number = run.output.words
console.log(JSON.stringify([run.status, run.output.sent, words]))
// @ts-expect-error
export const wrongInput = () => belay.run(note, { to: 1 })
// @ts-expect-error
export const wrongOutput = () => run.output.wrds`
const VITEST_FILE = `${IMPORTS}
import { expect, test } from 'vitest'
test('note', async () => {${TRY_NOTE}
expect(run.output).toEqual({ sent: true, words: 3 })
})`
const EXAMPLES = ['order', 'support-tickets'].map((name) =>
  join('node_modules/belay/examples', name, 'belay.config.ts'),
)

/** Gives the files that have to compile. */
export function writeTypeScript(project: string): string[] {
  writeFileSync(join(project, 'note.mts'), NOTE)
  writeFileSync(join(project, 'try-note.mts'), PROGRAM)
  return ['try-note.mts', 'test/graphs.test.ts', ...EXAMPLES]
}

/** Each command has to end by itself. */
export async function checkTestKit(project: string, run: Run, vitestVersion: string): Promise<void> {
  assert.equal(await run(project, 'npx', 'tsx', 'try-note.mts'), '["succeeded",true,3]\n')
  const file = join(project, 'package.json')
  const manifest = readFileSync(file, 'utf8')
  for (const type of ['module', 'commonjs']) {
    writeFileSync(file, JSON.stringify({ ...JSON.parse(manifest), type }))
    assert.match(await run(project, 'npm', 'test'), /pass 2\b/)
  }
  writeFileSync(file, manifest)

  await run(project, 'npm', 'install', '--no-audit', '--no-fund', `vitest@${vitestVersion}`)
  for (const name of ['one', 'two']) writeFileSync(join(project, `${name}.spec.mts`), VITEST_FILE)
  await run(project, 'npx', 'vitest', 'run', '--testTimeout=120000', '.spec.')
}
