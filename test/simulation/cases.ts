// Small jobs that have each shown a fault. Unlike a seed, a case keeps its meaning when the drawing changes.
// `--seed <seed> --logs` prints a shrunk history's job in this form.

const job = (nodes, { parts = [], n = 0, retries = 0, forks = [], undo, undoes } = {}) => ({
  graphs: [...parts, { name: 'main', nodes, undo }],
  undoes,
  n,
  retries,
  forks,
})

const BOOKINGS = [
  { id: 'save1', kind: 'save', tool: 'book' },
  { id: 'save2', kind: 'save', tool: 'book', needs: ['save1'] },
]

/** For each fault that can be put back, a job that shows it, and the checker that has to object. */
export const FAULT_CASES = {
  'order-forgotten': {
    checker: 'fold-equals-live-state',
    job: job(
      [
        { id: 'look1', kind: 'look', varies: 'visit' },
        { id: 'approval2', kind: 'approval' },
        { id: 'router3', kind: 'router', reads: ['look1'], to: { back: 'look1', max: 3 } },
        { id: 'approval4', kind: 'approval', reads: ['look1'], needs: ['approval2'] },
      ],
      { n: 1 },
    ),
    disturbances: ['reset', 'reset'],
    timings: 8,
  },
  'fork-renumbers-visits': {
    checker: 'no-effect-twice',
    job: job(
      [
        { id: 'value1', kind: 'value', varies: 'feedback' },
        { id: 'save2', kind: 'save', reads: ['value1'], needs: ['value1'] },
        { id: 'router3', kind: 'router', needs: ['save2'], to: { back: 'value1', max: 3 } },
      ],
      { forks: [{ from: 'save2' }] },
    ),
  },
  'graph-call-reused': {
    checker: 'no-effect-skipped',
    job: job(
      [
        { id: 'agent1', kind: 'agent', turns: [['graph.probe']] },
        { id: 'router2', kind: 'router', needs: ['agent1'], to: { back: 'agent1', max: 3 } },
      ],
      { parts: [{ name: 'probe', isCalled: true, nodes: [] }] },
    ),
  },
  'undo-oldest-first': { checker: 'undos-in-reverse', job: job(BOOKINGS, { undoes: 1 }) },
  'cancel-undoes-nothing': {
    checker: 'world-is-balanced',
    job: job(BOOKINGS, { undo: ['cancel'] }),
    disturbances: ['cancellation'],
    timings: 6,
  },
  'undone-effect-reused': {
    checker: 'success-stands',
    job: job([{ id: 'pay1', kind: 'pay', tool: 'charge', ownUndo: 'unbook' }], {
      undoes: 1,
      forks: [{ from: 'pay1' }],
    }),
  },
  'approval-buys-two-tries': {
    checker: 'one-approval-one-try',
    job: job([{ id: 'pay1', kind: 'pay', mode: 'fails' }], { retries: 1 }),
  },
  'edit-ignored': { checker: 'every-decision-counts', job: job([{ id: 'pay2', kind: 'pay' }]) },
  'allow-covers-twins': {
    checker: 'what-ran-was-approved',
    job: job([{ id: 'agent1', kind: 'agent', turns: [['graph.part'], ['graph.part']] }], {
      parts: [{ name: 'part', isCalled: true, nodes: [{ id: 'pay1', kind: 'pay', tool: 'charge' }] }],
    }),
  },
}

/** An undo of the source comes between a fork's question and its answer, which at these moments is a rejection. */
function rejectedRepeat(tool, at) {
  const nodes = [
    { kind: 'save', tool, id: 'save1', writes: true },
    { kind: 'map', body: { kind: 'order', undoing: 'sticks' }, id: 'map2', readsState: true },
  ]
  return {
    job: {
      graphs: [{ name: 'main', reducer: 'union', nodes }],
      n: 1,
      retries: 0,
      forks: [{ from: 'save1' }],
      undoes: 2,
    },
    trouble: { schedule: 1368, disturbances: [{ kind: 'undoRequest', at, choice: 624 }] },
  }
}

/** Faults that the simulation has found. Each job is played many times, with its disturbances at other moments. */
export const CASES = {
  'a fork leaves skipped a node that its condition skipped on a later visit': {
    job: job(
      [
        { id: 'value1', kind: 'value' },
        {
          id: 'save2',
          kind: 'save',
          optional: ['value1'],
          mode: 'fails',
          varies: 'visit',
          if: true,
          onError: { back: 'value1', max: 3 },
        },
        { id: 'value3', kind: 'value' },
      ],
      { n: 3, forks: [{ from: 'value3' }] },
    ),
  },
  'a timeout can stop a step that has only just been started': {
    job: job(
      [
        { id: 'agent1', kind: 'agent', turns: [['graph.part']], timed: true },
        { id: 'wait2', kind: 'wait', mode: 'silence', reads: ['agent1'] },
      ],
      {
        parts: [
          {
            name: 'part',
            isCalled: true,
            nodes: [
              { id: 'approval3', kind: 'approval' },
              { id: 'look4', kind: 'look', reads: ['approval3'] },
            ],
          },
        ],
        retries: 1,
      },
    ),
    trouble: { retriesByReset: true, continueAsNewAfter: 20 },
    timings: 15,
  },
  'a workflow that is reset into a pause that has ended goes on': {
    job: job([{ id: 'agent1', kind: 'agent', turns: [['look']] }]),
    disturbances: ['pause', 'reset', 'reset', 'reset'],
    timings: 40,
  },
  'a gate closes when a fork or its source has made the call that it asks about': {
    job: job(
      [
        { id: 'graph4', kind: 'graph', graph: 'part', onReject: 'end' },
        { id: 'router6', kind: 'router', reads: ['graph4'], to: { back: 'graph4', max: 1 } },
      ],
      { parts: [{ name: 'part', nodes: [{ id: 'pay1', kind: 'pay', expires: true, varies: 'visit' }] }] },
    ),
    disturbances: ['liveFork'],
    timings: 10,
  },
  'the outbox comes to rest when an undo is asked for while another waits for a person': {
    job: job([{ id: 'pay1', kind: 'pay', tool: 'charge' }], { undoes: 1 }),
    disturbances: ['undoRequest'],
    timings: 10,
  },
  'a fork that is terminated, undone and retried makes its effects afresh': {
    job: job([...BOOKINGS, { id: 'approval3', kind: 'approval', needs: ['save2'] }], {
      undo: ['failure'],
      undoes: 1,
      forks: [{ from: 'save1' }],
    }),
    disturbances: ['termination'],
    timings: 16,
  },
  'a fork and its source do not cancel each other’s pending calls': {
    job: job(
      [
        { id: 'order2', kind: 'order', tool: 'track', ends: 'late', reads: ['agent3'] },
        { id: 'agent3', kind: 'agent', turns: [['save']] },
      ],
      { n: 1 },
    ),
    disturbances: ['liveFork'],
    timings: 8,
  },
  'an idempotent call that lost its connection is asked about when its run is cancelled': {
    job: job([{ id: 'save1', kind: 'save', tool: 'put', mode: 'drops', ownUndo: 'unbook' }], { undo: ['cancel'] }),
    disturbances: ['cancellation'],
    timings: 16,
  },
  'a fork that makes another call for a node no longer relies on its source’s': {
    job: job(
      [
        { id: 'save1', kind: 'save' },
        { id: 'save2', kind: 'save', needs: ['save1'] },
        { id: 'value3', kind: 'value' },
      ],
      {
        forks: [
          { from: 'value3', n: 1, effects: 'reuse' },
          { from: 'value3', n: 2 },
        ],
      },
    ),
  },
  'a fork does not take over an effect that its source is undoing': {
    job: job(
      [
        { id: 'save1', kind: 'save', tool: 'book', undoing: 'sticks' },
        { id: 'look2', kind: 'look', mode: 'fails', needs: ['save1'] },
      ],
      { undo: ['failure'] },
    ),
    disturbances: ['liveFork'],
    trouble: { hasty: 100 },
    timings: 30,
  },
  'a fork does not take the earlier result of an effect that was undone while it asked': {
    job: job(
      [
        { id: 'save1', kind: 'save', tool: 'book' },
        { id: 'save2', kind: 'save', needs: ['save1'] },
      ],
      { forks: [{ from: 'save1' }] },
    ),
    disturbances: ['undoRequest'],
    timings: 12,
  },
  'an agent starts afresh when an effect from an earlier visit of its transcript is undone': {
    job: job(
      [
        { id: 'agent1', kind: 'agent', turns: [['book']], mode: 'once' },
        { id: 'router2', kind: 'router', needs: ['agent1'], to: { back: 'agent1', max: 3 } },
        { id: 'value3', kind: 'value' },
      ],
      { undoes: 1, forks: [{ from: 'value3' }] },
    ),
  },
  'a rejected repeat stays rejected although the source has undone that effect': rejectedRepeat('save', 0.691),
  'a rejected repeat stays rejected although the source has undone the later effects': rejectedRepeat('put', 0.9),
}
