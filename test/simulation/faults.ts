// Faults that the engine once had, or could have. Each is put in by a patch to the production source, to show that it is caught.

export const FAULTS = {
  /**
   * Recovery knows each step's own entries but not their order among steps, and goes by the steps' names. An entry that
   * then finds its step not at work is passed over.
   */
  'order-forgotten': {
    file: 'store/log.ts',
    find: 'for (const { entry } of rows) advance(program, state, entry)',
    replace: `for (const left = rows.map(({ entry }) => entry); left.length > 0; ) {
      const stepAt = (address) => address.reduce((step, name) => step?.children?.[name], state.root)
      const isWithin = (inner, outer) => outer.every((name, depth) => inner[depth] === name)
      const isFree = ({ step, type }, index) =>
        step && stepAt(step)?.[type === 'woken' ? 'waits' : 'hasTask'] &&
        left.slice(0, index).every((other) => other.step && !isWithin(other.step, step) && !isWithin(step, other.step))
      const [next = left[0]] = left.filter(isFree).sort((a, b) => String(a.step).localeCompare(String(b.step)))
      left.splice(left.indexOf(next), 1)
      if (!next.step || ['running', 'waiting'].includes(stepAt(next.step)?.phase)) advance(program, state, next)
    }`,
  },
  /** A fork counts the visits of the steps that it redoes from 1, so their effects get new keys. */
  'fork-renumbers-visits': {
    file: 'core/forks/inherit.ts',
    find: "visit: visit && { ...visit, inputs: '', correction: undefined },",
    replace: '',
  },
  /** An agent's calls have no place in its transcript, so an earlier call with the same arguments answers a later one. */
  'graph-call-reused': {
    file: 'activities/model/turn.ts',
    find: ', placed: true',
    replace: '',
  },
  /** Effects are undone in the order in which they were made. */
  'undo-oldest-first': {
    file: 'store/undo.ts',
    find: "state = 'done' order by seq desc",
    replace: "state = 'done' order by seq",
  },
  /** A cancellation leaves standing the effects that the graph says are to be undone. */
  'cancel-undoes-nothing': {
    file: 'activities/aftermath.ts',
    find: 'for (const key of keys) markDue(transaction, key)',
    replace: '',
  },
  /** A call whose effect has been undone is answered with its old result. */
  'undone-effect-reused': {
    file: 'activities/tool/reuse.ts',
    find: "if (effect === undefined) return 'reuse'",
    replace: "if (effect === undefined || effect.undoState === 'undone') return 'reuse'",
  },
  /** The approval of a call that failed without proof also covers its next try. */
  'approval-buys-two-tries': {
    file: 'activities/tool/gate.ts',
    find: 'if (!tried?.errors) return',
    replace: 'return',
  },
  /** An `allow` policy also lets through a call that has been made before. */
  'allow-covers-twins': {
    file: 'activities/tool/gate.ts',
    find: 'return (await findTwin(transaction, keys.result, request.tool, args))',
    replace: 'return false',
  },
  /** The proposed arguments run, although a person has edited them. */
  'edit-ignored': {
    file: 'activities/tool/gate.ts',
    find: 'args: approval?.args ?? present.args,',
    replace: 'args: call.args,',
  },
}
