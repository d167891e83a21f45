// Importing this starts a Belay for the test file, with the tools that graphs are wired from.

import { beforeEach } from 'vitest'
import { spyTool, useBelay } from './belay.js'

export const echo = spyTool('echo', 'read')
export const flaky = spyTool('flaky', 'read')
export const mail = spyTool('send_email', 'irreversible')
export const belay = useBelay({ tools: [echo, flaky, mail].map((tool) => tool.definition) })

beforeEach(() => {
  for (const tool of [echo, flaky, mail]) tool.reset()
})

export const ref = (expression) => `\${{ ${expression} }}`
export const value = (given, more) => ({ type: 'value', value: given, ...more })
export const call = (id, args, more) => ({ type: 'tool', tool: 'echo', args: { id, ...args }, ...more })
export const fragile = (args, more) => ({ type: 'tool', tool: 'flaky', args, retry: { attempts: 1 }, ...more })
export const review = (more) => ({ type: 'approval', title: 'Go on?', ...more })
export const called = () => echo.calls.map(({ id }) => id).sort()
export const statuses = (run) => Object.fromEntries(Object.entries(run.nodes).map(([id, node]) => [id, node.status]))
export const broken = () => Promise.reject(new Error('broken'))
