import { expect, test } from 'vitest'
import { describeFileProblem, saveGraphs } from '../../api/graphs/folder.js'
import { Library } from '../../api/graphs/library.js'
import { Database } from '../../store/database.js'
import { useBelay } from '../support/belay.js'
import { useFolder } from '../support/folders.js'

const value = (text) => `nodes: { say: { type: value, value: ${text} } }`
const folder = useFolder({
  'a-outer.yaml': 'nodes: { inner: { type: graph, graph: inner } }',
  'broken.yaml': 'nodes:\n  say: { type: value, value: 1, neds: [] }',
  'parts/inner.yaml': value('first'),
  'second.yml': `name: inner\n${value('second')}`,
  '.draft.yaml': value('hidden'),
  'notes.md': 'Not a graph.',
})
const belay = useBelay({ graphs: folder })

test("the API saves the config's graphs as it starts, each after those that it runs", async () => {
  expect((await belay.get('/v1/graphs')).data.map(({ name }) => name)).toEqual(['a-outer', 'inner'])
  const { id } = await belay.post('/v1/runs', { graph: 'a-outer' })
  expect((await belay.ended(id)).output).toEqual({ inner: { say: 'first' } })
})

test('a faulty file and a second file with the same name are reported, with their places', async ({
  onTestFinished,
}) => {
  const database = new Database(belay.env.DATABASE_URL, { connections: 2, connectTimeoutMs: 30_000, onIdleError() {} })
  onTestFinished(() => database.close())
  expect((await saveGraphs(new Library(database), [folder])).map(describeFileProblem)).toEqual([
    `${folder}/broken.yaml:2: nodes.say.neds: unknown field "neds" (did you mean "needs"?)`,
    `${folder}/second.yml: name: ${folder}/parts/inner.yaml is named "inner" too (rename one)`,
  ])
})
