import { describe, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { belay, broken, call, called, echo, flaky, fragile, mail, ref, review } from '../support/graph-belay.js'

describe('send-backs', () => {
  test('a loop around a join runs the join once a round, on that round’s values', async () => {
    const nodes = {
      s: call('s'),
      h: call('h', { round: ref('visit') }, { needs: ['s'] }),
      fast: call('fast', { round: ref('nodes.h.round') }),
      slow1: call('slow1', { round: ref('nodes.h.round') }),
      slow: call('slow', { round: ref('nodes.slow1.round') }),
      j: call('j', { saw: ref('[nodes.fast.round, nodes.slow.round]') }),
      again: { type: 'router', routes: [{ if: 'nodes.j.saw[0] < 2', to: { back: 'h', max: 5 } }], default: 'end' },
    }
    const run = await belay.run({ nodes })
    expect(echo.calls.filter(({ id }) => id === 'j').map(({ saw }) => saw)).toEqual([
      [1, 1],
      [2, 2],
    ])
    expect(run.nodes).toMatchObject({ s: { visits: 1 }, j: { visits: 2 } })
  })

  test('of ten topics, the two that are sent back run again with their own feedback, then what read them', async () => {
    belay.script = ({ messages }) =>
      `${messages[0].content}${messages.length > 1 ? ` after ${messages.at(-1).content.split('\n').at(-1)}` : ''}`
    const nodes = {
      research: { type: 'map', over: 'range(10)', node: { type: 'agent', prompt: `topic ${ref('item')}` } },
      polish: { type: 'map', over: 'range(10)', node: call('polish', { text: ref('nodes.research[index]') }) },
      first: call('first', { text: ref('nodes.research[0]') }),
      check: review({ show: ref('nodes.polish'), schema: { type: 'object' } }),
      decide: {
        type: 'router',
        routes: [
          {
            if: 'size(nodes.check.value) > 0',
            to: {
              back: 'research',
              max: 2,
              items: ref('nodes.check.value.map(key, int(key))'),
              feedback: ref('nodes.check.value[string(index)]'),
            },
          },
        ],
        default: 'end',
      },
    }
    const id = await belay.start({ nodes, output: ref('nodes.research') })
    await belay.pending(id)
    belay.model.requests.length = 0
    echo.reset()
    await belay.decideNext(id, 'respond', { value: { 3: 'more on price', 7: 'cite a source' } })
    await belay.decideNext(id, 'respond', { value: {} })

    const { output } = await belay.ended(id)
    expect(output.filter((text, index) => text !== `topic ${index}`)).toEqual([
      'topic 3 after more on price',
      'topic 7 after cite a source',
    ])
    expect(belay.model.requests).toHaveLength(2)
    expect(echo.calls.map(({ text }) => text).sort()).toEqual([output[3], output[7]])
  })

  test('senders of one moment merge into one visit, and an open gate downstream is superseded', async () => {
    const sender = (text) => ({
      type: 'router',
      routes: [{ if: 'nodes.draft.note == null', to: { back: 'draft', max: 1, feedback: text } }],
      default: 'end',
    })
    const nodes = {
      draft: call('draft', { note: ref('feedback') }),
      ask: review({ show: ref('nodes.draft') }),
      style: sender('Shorter.'),
      facts: sender('Add dates.'),
    }
    const { id, nodes: seen } = await belay.run({ nodes })
    expect(seen.draft).toMatchObject({ visits: 2, output: { note: 'Shorter.\n\nAdd dates.' } })
    const [stale, fresh] = await belay.approvals(id)
    expect([stale.status, fresh.status, fresh.show.note]).toEqual(['superseded', 'pending', 'Shorter.\n\nAdd dates.'])
    expect((await belay.request('POST', `/v1/approvals/${stale.id}/decision`, { decision: 'approve' })).status).toBe(
      409,
    )
    await belay.decide(fresh)
    expect((await belay.ended(id)).status).toBe('succeeded')
  })

  test('a sender that has used its rounds fails, and a retry asks once more', async () => {
    const id = await belay.start({
      nodes: {
        draft: call('draft', { visit: ref('visit') }),
        ask: review({ show: ref('nodes.draft'), onReject: { back: 'draft', max: 1 } }),
      },
    })
    for (const comment of ['No.', 'Still no.']) await belay.decideNext(id, 'reject', { comment })
    expect((await belay.ended(id)).error).toMatchObject({
      code: 'max_rounds',
      node: 'ask',
      message: expect.stringContaining('Still no.'),
    })

    await belay.post(`/v1/runs/${id}/retry`)
    expect((await belay.decideNext(id)).show).toEqual({ id: 'draft', visit: 2 })
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect(echo.calls).toHaveLength(2)
  })

  test('a retry leaves the statuses of nodes whose gates a send-back had superseded', async () => {
    flaky.behave = broken
    const nodes = {
      plan: { type: 'value', value: ref('visit') },
      kept: review({ show: ref('nodes.plan'), title: 'kept' }),
      dropped: review({ if: 'nodes.plan == 1' }),
      ask: review({ show: ref('nodes.plan'), title: 'ask', onReject: { back: 'plan', max: 1 } }),
      last: fragile({}, { needs: ['kept', 'ask'] }),
    }
    const id = await belay.start({ nodes })
    await belay.decide(
      (await belay.pending(id, 3)).find(({ title }) => title === 'ask'),
      'reject',
    )
    const second = () => belay.approvals(id).then((all) => all.filter(({ show }) => show === 2))
    await eventually(async () => (await second()).length === 2)
    for (const approval of await second()) await belay.decide(approval)
    await belay.ended(id)

    flaky.reset()
    await belay.post(`/v1/runs/${id}/retry`)
    const run = await belay.ended(id)
    expect(run.nodes).toMatchObject({ kept: { status: 'succeeded', visits: 2 }, dropped: { status: 'skipped' } })
  })

  test.each(['the run', 'a subgraph'])(
    'a retry does not run a node of %s on a draft that was sent back before its turn came',
    async (where) => {
      flaky.behave = broken
      const loop = {
        draft: { type: 'value', value: ref('visit') },
        ask: review({ show: ref('nodes.draft'), onReject: { back: 'draft', max: 1 } }),
        permit: review(),
        print: call('print', { draft: ref('nodes.draft') }, { needs: ['permit'] }),
      }
      const work = where === 'the run' ? loop : { sub: { type: 'graph', graph: await belay.upload({ nodes: loop }) } }
      const id = await belay.start({ nodes: { ...work, last: fragile({}, { needs: Object.keys(work) }) } })
      const asking = (draft) => eventually(async () => (await belay.pending(id, 2)).find(({ show }) => show === draft))
      await belay.decide(await asking(1), 'reject')
      await belay.decide(await asking(2))
      await belay.decideNext(id)
      await belay.ended(id)

      flaky.reset()
      await belay.post(`/v1/runs/${id}/retry`)
      expect((await belay.settled(id)).status).toBe('succeeded')
      expect(echo.calls).toEqual([{ id: 'print', draft: 2 }])
    },
  )

  test('each retry gives a sender its rounds again', async () => {
    const router = {
      type: 'router',
      routes: [{ if: 'nodes.draft.visit < 6', to: { back: 'draft', max: 2 } }],
      default: 'end',
    }
    const { id, error } = await belay.run({ nodes: { draft: call('draft', { visit: ref('visit') }), router } })
    const retry = async () => {
      await belay.post(`/v1/runs/${id}/retry`)
      return [(await belay.ended(id)).error?.code, echo.calls.length]
    }
    expect([error.code, echo.calls.length]).toEqual(['max_rounds', 3])
    expect(await retry()).toEqual(['max_rounds', 5])
    expect(await retry()).toEqual([undefined, 6])
  })

  test('an item that changes is a new one, and its gate says that the same call was approved before', async () => {
    const id = await belay.start({
      nodes: {
        list: { type: 'value', value: ref("[{'to': 'a', 'why': visit}]") },
        send: {
          type: 'map',
          over: 'nodes.list',
          node: { type: 'tool', tool: 'send_email', args: { to: ref('item.to') } },
        },
        ask: review({ needs: ['send'], onReject: { back: 'list', max: 1 } }),
      },
    })
    expect((await belay.decideNext(id)).reason).toBe('send_email is irreversible')
    await belay.decideNext(id, 'reject')
    expect((await belay.decideNext(id, 'respond', { value: null })).reason).toContain('approved before, for send[0]')
    await belay.decideNext(id)
    expect((await belay.ended(id)).status).toBe('succeeded')
    expect(mail.calls).toHaveLength(1)
  })

  test('routes and feedback may read a comment or a reason that the failure lacks', async () => {
    const onError = [
      { if: "error.reason == 'gate'", to: 'fail' },
      { to: { back: 'draft', max: 1, feedback: ref('error.comment') } },
    ]
    const id = await belay.start({
      nodes: {
        draft: call('draft', { feedback: ref('feedback') }),
        ask: review({ show: ref('nodes.draft'), onError }),
      },
    })
    await belay.decideNext(id, 'reject')
    expect((await belay.decideNext(id)).show.feedback).toBe('Rejected by local.')
  })

  test('a send-back across an effect does not repeat it', async () => {
    const nodes = {
      draft: call('draft'),
      send: { type: 'tool', tool: 'send_email', args: { body: 'hello' }, needs: ['draft'] },
      ask: review({ needs: ['send'], onReject: { back: 'draft', max: 1 } }),
    }
    const id = await belay.start({ nodes })
    for (const decision of ['approve', 'reject', 'approve']) await belay.decideNext(id, decision)
    expect((await belay.ended(id)).nodes.send.visits).toBe(2)
    expect(mail.calls).toHaveLength(1)
  })

  test('a subgraph that is sent back redoes only what the feedback changes', async () => {
    await belay.upload({
      name: 'writer',
      nodes: { facts: call('facts'), text: call('text', { facts: ref('nodes.facts.id'), note: ref('input.note') }) },
    })
    const nodes = {
      write: { type: 'graph', graph: 'writer', input: { note: ref('feedback') } },
      ask: review({ show: ref('nodes.write'), onReject: { back: 'write', max: 1 } }),
    }
    const id = await belay.start({ nodes })
    await belay.decideNext(id, 'reject', { comment: 'Warmer.' })
    expect((await belay.decideNext(id)).show.text.note).toBe('Warmer.')
    expect(called()).toEqual(['facts', 'text', 'text'])
  })
})
