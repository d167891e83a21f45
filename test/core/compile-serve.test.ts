import { describe, expect, it } from 'vitest'
import { compileGraph } from '../../core/compile/compile.js'
import { agent, compile, environment, planOf } from './compile-support.js'

const nodes = { a: agent() }

describe('serve', () => {
  it.each([
    ['mcp', ['mcp']],
    [
      ['mcp', 'chat', 'mcp'],
      ['chat', 'mcp'],
    ],
  ])('takes %j', (serve, expected) => {
    expect(planOf(nodes, { serve }).serve).toEqual(expected)
  })

  it('is no part of the version of a graph that is served nowhere', () => {
    expect(planOf(nodes)).not.toHaveProperty('serve')
    expect(compile(nodes, { serve: [] }).version).toBe(compile(nodes).version)
    expect(compile(nodes, { serve: ['mcp'] }).version).not.toBe(compile(nodes).version)
  })

  it("refuses the name of one of /mcp's own tools", () => {
    const named = (serve) => compileGraph({ name: 'belay_status', nodes, serve }, { ...environment, name: undefined })
    expect([named('mcp').errors, named('chat').ok]).toMatchObject([[{ path: 'name' }], true])
  })

  it('refuses a route that there is not', () => {
    expect(compile(nodes, { serve: ['chats'] }).errors).toMatchObject([
      { path: 'serve[0]', remedy: expect.stringContaining('"chat"') },
    ])
  })
})
