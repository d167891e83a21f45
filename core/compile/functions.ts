// The calls of a graph's own functions, by `code` nodes and by checks. A file only names a function that workers have.

import type { Template } from '../expression/types.js'
import { FUNCTION_PREFIX } from '../loop/names.js'
import { isJsonObject } from '../values/json.js'
import type { Path } from '../values/path.js'
import type { FunctionCall, Plan, Step } from './plan.js'
import type { Report } from './report.js'
import type { Resources } from './resources.js'
import { stepsIn } from './uses.js'

const DEPLOY =
  'code is never uploaded: list the graph that graph() made in `graphs` of belay.config.ts, and start a worker on that'

function functionCallsIn(step: Step, path: Path): (FunctionCall & { path: Path })[] {
  const checks = step.checks.flatMap((check, index) =>
    check.kind === 'code' ? [{ ...check, path: [...path, 'checks', index] }] : [],
  )
  return step.type === 'code' ? [{ ...step, path }, ...checks] : checks
}

export function functionsCalledBy({ nodes }: Plan): string[] {
  const steps = nodes.flatMap((node) => stepsIn(node, []))
  return steps.flatMap(({ step }) => functionCallsIn(step, [])).map((call) => call.function)
}

function namesIn(args: Template): string[] | undefined {
  if ('object' in args) return args.object.map(([name]) => name)
  return 'literal' in args && isJsonObject(args.literal) ? Object.keys(args.literal) : undefined
}

const listed = (names: string[] = []): string => `{ ${names.toSorted().join(', ')} }`

/** A function has no schema to refuse other arguments with, and would read a missing one as `undefined`. */
export function checkFunctionCalls(step: Step, base: Path, resources: Resources, report: Report): void {
  const { catalogue } = resources.environment
  for (const { function: name, args, path } of functionCallsIn(step, base)) {
    const spec = catalogue?.functions?.find((each) => each.name === name)
    const given = namesIn(args)
    if (!name.startsWith(FUNCTION_PREFIX)) {
      report.error([...path, 'function'], 'this is not the name of a function of a graph', DEPLOY)
    } else if (catalogue && spec === undefined) {
      report.error([...path, 'function'], `no worker has the function "${name}"`, DEPLOY)
    } else if (spec && (given === undefined || listed(given) !== listed(spec.parameters))) {
      report.error([...path, 'args'], `the function takes ${listed(spec.parameters)}`, 'change both in TypeScript')
    }
  }
}
