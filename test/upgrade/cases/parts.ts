// The parts that the cases build their graphs from.

/**
 * `build` is given nodes that carry the case's name to the ledger, and gives:
 *
 * - `happens`: every model request, tool call and approval of both releases together, as often as it should happen
 * - `leave(belay)`: brings runs into a state on the old release, and returns what `finish` needs
 * - `finish(belay, left)`: takes them to their end on this checkout
 * - `between(belay, left)`, for what reaches Temporal while neither release is up
 * - `reply(turn, request)`, if the scripted model should say more than the task and the turn, such as "draft 2"
 * - `onCall(line, world)`, to hold a tool call or refuse it
 * - `last`, if its state does not keep, so that it has to be reached just before the shutdown
 */
export function defineCase(name, build) {
  const argsFor = (what) => ({ case: name, what })
  return {
    name,
    ...build({
      name,
      agent: (task, more) => ({ type: 'agent', prompt: `${name} ${task}`, ...more }),
      tool: (tool, what, more) => ({ type: 'tool', tool, args: argsFor(what), ...more }),
      call: (tool, what) => ({ name: tool, args: argsFor(what) }),
    }),
  }
}

export const review = (node, max = 1) => ({
  type: 'approval',
  show: `\${{ nodes.${node} }}`,
  onReject: { back: node, max },
})
/** An `onCall` that refuses the line the first `times` that it comes. */
export function refusing(line, times = 1) {
  let left = times
  return (called) => {
    if (called === line && left-- > 0) throw Object.assign(new Error('The archive is closed'), { status: 403 })
  }
}

export const AGAIN = { comment: 'Once more.' }
