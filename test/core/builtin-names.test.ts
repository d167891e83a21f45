import { expect, test } from 'vitest'
import { BUILTIN_NAMES, WORKSPACE_WRITERS } from '../../core/loop/names.js'
import { builtinTools } from '../../harness/builtin/builtin-tools.js'

test("the compiler's lists of built-in tools agree with the tools themselves", () => {
  const config = { workspaces: { repos: ['repo'] }, fetch: { hosts: [] }, sql: { shop: { url: 'postgres://unused' } } }
  const tools = builtinTools(config, {
    sandbox: { commands: [], isolated: true, limits: {} },
    browser: { config: { hosts: [] }, maxWaitMs: 60_000 },
    skills: [{ name: 'release' }],
  })
  const names = (list) => list.map(({ name }) => name).sort()
  expect(names(tools)).toEqual(BUILTIN_NAMES.toSorted())
  const writers = tools.filter(({ usesWorkspace, idempotent, risk }) => usesWorkspace && idempotent && risk !== 'read')
  expect(names(writers)).toEqual(WORKSPACE_WRITERS.toSorted())
})
