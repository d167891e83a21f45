import { expect, test } from 'vitest'
import { unknownToolsIn } from '../../core/rules/tool-names.js'
import { agent, compile } from './compile-support.js'

test.each([
  ["size(calls.filter(c, c.tool == 'restart')) < 2", ['restart']],
  ["${{ calls.exists(c, 'restart' != c.tool || c.tool in ['ops.restart', 'stop']) }}", ['restart', 'stop']],
  [
    "calls.filter(c, c.args.n > 1).all(d, d.tool == 'a') && calls[0].tool == 'b' && {'k': tool == 'c'}.k",
    ['a', 'b', 'c'],
  ],
  ["calls.exists(c, c.tool in ['ask_user', 'graph.rollout', 'transfer_to_billing', 'crm.find'])", []],
  ["calls.exists(c, c.tool == 'ops.*')", ['ops.*']],
  ["args.tool == 'saw' && args.kit.exists(c, c.tool == 'saw') && calls.exists(c, c.args.tool == 'saw')", []],
  ["calls.exists(c, args.kit.exists(c, c.tool == 'saw')) && args.kit.exists(tool, tool == 'saw')", []],
])('%s names the unknown tools %j', (condition, unknown) => {
  expect(unknownToolsIn(condition, ['ops.restart', 'crm.*'])).toEqual(unknown)
})

test("an agent's rule that looks for calls of an unknown tool is accepted with a warning", () => {
  const compiled = (name) => {
    const rules = [{ tool: 'save', require: `calls.exists(c, c.tool == '${name}')`, expected: 'a search first' }]
    return compile({ a: agent({ tools: ['save', 'docs.search'], rules }) })
  }
  expect(compiled('docs.search')).toMatchObject({ ok: true, warnings: [] })
  expect(compiled('search')).toMatchObject({
    ok: true,
    warnings: [{ path: 'nodes.a.rules[0].require', remedy: 'did you mean "docs.search"?' }],
  })
})
