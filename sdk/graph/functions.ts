// Names a graph's functions. A run calls the function of that name that the workers have now, so the name holds all
// that the function and the graph have to agree on. It does not hold the function's text: that differs between
// transpilers, leaves out whatever the function imports, and would keep a fix from the runs that need it.

import type { GraphFunction } from '../../core/contract/built-graph.js'
import { FUNCTION_PREFIX } from '../../core/loop/names.js'
import { digest } from '../../core/values/digest.js'
import type { JsonObject } from '../../core/values/json.js'

type Declaration = Pick<GraphFunction, 'run' | 'timeout'> & {
  /** The node or check in the definition, which gets the name. */
  caller: JsonObject & { args: JsonObject }
  /** Such as `words` or `draft/check1`. */
  place: string
  /** The function as the user wrote it. */
  written: CallableFunction
  /** Asked for once the whole graph is known. */
  terms(): unknown[]
}

export class Functions {
  readonly declared: Declaration[] = []

  constructor(private readonly graph: string) {}

  name(): GraphFunction[] {
    return this.declared.map(({ caller, place, terms, run, timeout }) => {
      const name = `${FUNCTION_PREFIX}${this.graph}/${place}@${digest(caller.args, terms()).slice(0, 8)}`
      caller.function = name
      return { name, parameters: Object.keys(caller.args), run, timeout }
    })
  }
}
