import { messageOf } from '../core/errors/thrown.js'
import type { Read } from '../core/expression/types.js'
import type { ConfigProblem } from './fields.js'

/** `reader` names what holds the expressions, such as "a policy". */
type Visible = { reader: string; variables: string[] }

/** `parse` gives what the expressions at `path` read, or throws if one of them is malformed. */
export function expressionProblems(
  path: ConfigProblem['path'],
  { reader, variables }: Visible,
  parse: () => Read[],
): ConfigProblem[] {
  try {
    return [...new Set(parse().map(([variable]) => variable))]
      .filter((variable) => !variables.includes(variable))
      .map((variable) => ({ path, message: `reads "${variable}", but ${reader} sees only ${variables.join(', ')}` }))
  } catch (error) {
    return [{ path, message: messageOf(error) }]
  }
}
