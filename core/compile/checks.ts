import type { Template } from '../expression/types.js'
import { isJsonObject, type Json } from '../values/json.js'
import type { CheckDefinition } from './format.js'
import type { Check } from './plan.js'
import type { SourceSite } from './site.js'

export const DEFAULT_MODEL = 'default'

const OWNER = { args: 'tool', model: 'judge' } as const

export function compileCheck(definition: CheckDefinition, site: SourceSite): Check {
  const { assert, tool, args, command, judge, model } = definition
  const kinds = [tool ?? assert, command, judge, definition.function].filter((field) => field !== undefined)
  if (kinds.length > 1 || (kinds.length === 0 && !site.report.incomplete)) {
    site.error(
      'a check is one of { assert }, { tool, args, assert }, { command } and { judge }',
      'give each its own entry',
    )
  }
  for (const field of ['args', 'model'] as const) {
    if (definition[field] === undefined || definition[OWNER[field]] !== undefined) continue
    if (field === 'args' && definition.function !== undefined) continue
    site.at(field).error(`\`${field}\` belongs to a \`${OWNER[field]}\` check`, 'leave it out')
  }

  const judged = tool === undefined ? site : site.seeing('result')
  const condition = assert === undefined ? undefined : judged.at('assert').expression(assert)
  const advice = {
    expected: judged.field('expected', definition.expected),
    saw: judged.field('saw', definition.saw),
    fence: judged.field('fence', definition.fence),
  }
  if (tool !== undefined)
    return { kind: 'tool', tool, args: compileArgs(args, site.at('args')), assert: condition, ...advice }
  if (definition.function !== undefined)
    return { kind: 'code', function: definition.function, args: compileArgs(args, site.at('args')), ...advice }
  if (command !== undefined) {
    const argv = site.at('command').template(Array.isArray(command) ? command.map(String) : command)
    if ('text' in argv) site.at('command').error('a command is a list, not a line of text', 'write it as [npm, test]')
    return { kind: 'command', argv, ...advice }
  }
  if (judge !== undefined) {
    return { kind: 'judge', rubric: site.at('judge').template(judge), model: model ?? DEFAULT_MODEL, ...advice }
  }
  return { kind: 'assert', assert: condition ?? 'true', ...advice }
}

export function compileArgs(args: Json | undefined, site: SourceSite): Template {
  const template = site.template(args ?? {})
  if (!isJsonObject(args ?? {}) && !('expression' in template)) {
    site.error("a tool's arguments are a mapping", 'write { name: value }, or one expression that gives a map')
  }
  return template
}
