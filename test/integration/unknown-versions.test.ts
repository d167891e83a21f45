import { expect, test } from 'vitest'
import { useBelay } from '../support/belay.js'

const belay = useBelay()

test.each(['version', 'against'])('an eval whose %s is a revision or unknown is told what to give', async (path) => {
  const graph = await belay.upload({ nodes: { one: { type: 'value', value: 1 } } })
  const { version } = await belay.get(`/v1/graphs/${graph}`)
  const errorsOf = async (wanted) =>
    (await belay.request('POST', '/v1/evals', { graph, cases: [{ input: {} }], [path]: wanted })).body.errors
  expect(await errorsOf('1')).toMatchObject([{ path, remedy: expect.stringContaining(version) }])
  expect(await errorsOf('none')).toMatchObject([{ path, remedy: expect.stringContaining(`belay versions ${graph}`) }])
})
