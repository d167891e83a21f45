// Graphs that have to compile, and to give the same versions as their YAML forms in graph.test.ts.

import {
  and,
  at,
  choose,
  coalesce,
  codeCheck,
  contains,
  defineTool,
  eq,
  expr,
  graph,
  gt,
  has,
  lt,
  lte,
  not,
  or,
  size,
  stateOf,
  text,
  toolCheck,
  toolNamed,
  undoWith,
  z,
} from '../../../sdk/index.js'

export const send = defineTool({
  name: 'send',
  description: 'Sends a note.',
  input: z.object({ to: z.string(), words: z.number(), urgent: z.boolean().default(false) }),
  risk: 'irreversible',
  run: async ({ to }) => ({ sent: true, id: to, at: new Date(0) }),
})

export const recall = defineTool({
  name: 'recall',
  description: 'Takes a note back.',
  input: z.object({ id: z.string() }),
  output: z.object({ recalled: z.boolean() }),
  risk: 'reversible',
  run: (_, context) => context.pending(),
})

export const note = graph('note', { input: z.object({ to: z.string() }) }, (g) => {
  const draft = g.agent('draft', { prompt: text`Write to ${g.input.to}`, schema: z.object({ body: z.string() }) })
  const words = g.code('words', { body: draft.body }, ({ body }) => body.split(' ').length)
  return { sent: g.tool('send', send, { to: g.input.to, words }).sent, words }
})

export const line = graph('line', { input: z.object({ price: z.number(), count: z.number().default(1) }) }, (g) => ({
  total: g.value('total', expr<number>`${g.input.price} * ${g.input.count}`),
}))

const lookUp = toolNamed<{ name: string }, { seats: number }>('rooms.get')

export const everything = graph(
  'everything',
  {
    description: 'Has ${{ every }} field.',
    input: z.object({ repo: z.string(), prices: z.array(z.number()), cc: z.string().optional() }),
    budget: { tokens: 1000, time: '1h' },
    concurrency: 2,
    workspace: (input) => ({ repo: input.repo, write: ['src/**'] }),
    undo: ['failure'],
    notes: 'shared',
    learn: { into: 'pick' },
    state: { tags: stateOf<string[]>('union'), spent: { reducer: 'sum' } },
  },
  (g) => {
    const pick = g.agent('pick', {
      instructions: 'Be brief.',
      prompt: text`Visit ${g.visit} of ${g.run.id}: ${coalesce(g.feedback, 'none')}`,
      tools: [recall, line, 'rooms.*', 'ask_user'],
      schema: z.object({ room: z.string(), tags: z.array(z.string()) }),
      params: { temperature: 0 },
      limits: { turns: 5 },
      memory: 'thread',
      reflect: true,
      rules: (args, _, caller) => [{ tool: recall, require: eq(caller.name, args.id), expected: 'a note of your own' }],
      handoffs: { billing: { description: 'Bills.', instructions: text`For ${g.input.repo}`, tools: [recall] } },
      gate: (args, tool) => ({ title: text`${tool} on ${args.id}` }),
      checks: (output, calls) => [
        { assert: and(gt(size(calls), 0), or(eq(output.room, 'a'), not(contains(output.tags, 'b')))), expected: 'a' },
        toolCheck(lookUp, { name: output.room }, (result) => ({ assert: lte(result.seats, 9), saw: result })),
        { command: ['npm', 'test', output.room], fence: ['src/**'] },
        { judge: text`It suits ${g.input.repo}.`, model: 'large' },
      ],
      writes: (output) => ({ tags: output.tags, spent: 1 }),
      retry: { attempts: 2 },
      timeout: '5m',
      onError: 'escalate',
    })
    const lines = g.map('lines', g.input.prices, (price, each) => each.graph(line, { price, count: each.index }), {
      concurrency: 2,
    })
    const route = g.router('route', {
      routes: [
        {
          if: lt(at(lines, 0).total, 1),
          to: { back: lines, max: 2, items: [0], feedback: (item, index) => text`${item} at ${index}` },
        },
        { if: has(g.input.cc), to: 'ask-first' },
      ],
      default: 'end',
    })
    const ask = g.approval('ask-first', {
      title: text`Book ${pick.room}?`,
      show: { tags: g.state.tags },
      schema: z.object({ words: z.number() }),
      gate: { approvers: ['finance'], remind: '4h', escalate: { after: '1d', approvers: [pick.room] } },
      onReject: (error) => ({ back: pick, max: 3, feedback: error.comment }),
    })
    const sent = g.tool(
      'send',
      send,
      { to: coalesce(g.input.cc, 'team'), words: ask.value.words },
      {
        needs: [route],
        if: true,
        gate: (args) => ({ approvals: choose(gt(args.words, 100), 2, 1) }),
        undo: (result) => undoWith(recall, { id: result.id }),
      },
    )
    const reply = g.wait<{ text: string }>('reply', {
      event: text`reply-${sent.id}`,
      shared: true,
      onError: (error) => [{ if: eq(error.code, 'timeout'), to: 'silence' }],
    })
    const silence = g.value('silence', text`none (${g.errorOf(reply).code})`)
    g.wait('rest', { for: '1s', optional: [reply, silence] })
    return { reply: coalesce(reply.text, silence), spent: g.state.spent }
  },
)

export const checked = graph('checked', { input: z.object({ most: z.number(), words: z.array(z.string()) }) }, (g) => {
  const draft = g.agent('draft', {
    prompt: 'Write.',
    checks: (output) => [
      (reply) => reply.endsWith('.') || 'It has to end with a full stop.',
      codeCheck({ output, most: g.input.most }, ({ output, most }) => output.length <= most, { expected: 'less' }),
    ],
  })
  const lengths = g.map('lengths', g.input.words, (word, each) => each.code({ word }, async ({ word }) => word.length))
  return { draft, lengths }
})
