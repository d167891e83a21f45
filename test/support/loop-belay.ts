// Importing this starts a Belay for the test file, with tools for an agent and a second model.

import { beforeEach } from 'vitest'
import { spyTool, useBelay } from './belay.js'

export const look = spyTool('look', 'read')
export const book = spyTool('book', 'reversible', {
  input: { type: 'object', required: ['room'], properties: { room: { type: 'string' } } },
})
export const pay = spyTool('pay', 'irreversible')
export const belay = useBelay((baseUrl) => ({
  tools: [look, book, pay].map((tool) => tool.definition),
  models: { second: { baseUrl, model: 'second' } },
}))
export const sent = (index) => belay.model.requests.at(index)
export const refuse = (message) => () => {
  throw Object.assign(new Error(message), { retryable: false })
}

beforeEach(() => {
  for (const tool of [look, book, pay]) tool.reset()
})
