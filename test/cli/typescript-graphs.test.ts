import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { checkGraphs } from '../../cli/project/check.js'
import { problemLines } from '../../cli/project/graph-files.js'
import { resolveConfig } from '../../config/load.js'
import { readSettings } from '../../config/settings.js'
import { graph } from '../../sdk/index.js'
import { temporaryFolder } from '../support/folders.js'
import { runCommand } from './command-line.js'

const firstBlock = (page, language) =>
  new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, 's').exec(readFileSync(page, 'utf8'))[1]
const validate = (files, ...paths) => runCommand(['validate', ...paths, '--json'], { cwd: temporaryFolder(files) })

test("the README's first graph has one version in both forms", async () => {
  const files = { 'invite.yaml': firstBlock('README.md', 'yaml'), 'invite.ts': firstBlock('README.md', 'ts') }
  const [yaml, typed] = [await validate(files, 'invite.yaml'), await validate(files, 'invite.ts')]
  expect([yaml.code, typed.code]).toEqual([0, 0])
  expect(typed.json.graphs).toMatchObject([{ name: 'invite', version: yaml.json.graphs[0].version }])
})

test("the manual's config is valid, and a file in its folder can run its graph", { timeout: 120_000 }, async () => {
  const { code, json } = await validate({
    'belay.config.ts': firstBlock('docs/typescript.md', 'ts'),
    'graphs/outer.yaml': 'nodes: { a: { type: graph, graph: note, input: { to: team } } }',
  })
  expect([code, json.graphs.map(({ name }) => name)]).toEqual([0, ['note', 'outer']])
})

test.each([
  [[1, 2].map((n) => graph('a', {}, (g) => g.value('v', n))), 'graphs: two graphs are named "a"'],
  [['.', { nodes: {} }], 'graphs[1]: must be a folder, a graph(), or a defineGraph() that has a name'],
])('a config refuses graphs that it cannot tell apart', (graphs, message) => {
  expect(() => resolveConfig({ graphs }, readSettings({}, temporaryFolder()))).toThrow(message)
})

test("a problem in one of the config's graphs names the graph, and no line of its JSON", async () => {
  const graphs = [graph('a', {}, (g) => g.value('v', 1, { onError: 'w' }))]
  const [checked] = await checkGraphs(graphs, undefined, '/')
  expect(problemLines(checked)[0]).toMatch(/^the graph "a": nodes\.v\.onError: unknown node "w"/)
})
