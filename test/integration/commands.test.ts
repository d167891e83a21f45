import { describe, expect, test } from 'vitest'
import {
  belay,
  call,
  called,
  echo,
  flaky,
  fragile,
  mail,
  ref,
  review,
  statuses,
  value,
} from '../support/graph-belay.js'

describe('waiting, pausing and forking', () => {
  test('events are kept if they come early, and each is taken once, in order', async () => {
    const paid = (more) => ({ type: 'wait', event: 'paid', ...more })
    const nodes = {
      ask: review(),
      one: paid({ needs: ['ask'] }),
      two: paid({ needs: ['one'] }),
      nap: { type: 'wait', for: '50ms', needs: ['two'] },
    }
    const { id } = await belay.run({ nodes, output: ref('[nodes.one, nodes.two]') })
    for (let times = 0; times < 2; times++)
      await belay.post(`/v1/runs/${id}/signals/paid`, { n: 1 }, { 'idempotency-key': 'same' })
    await belay.decideNext(id)
    expect(statuses(await belay.settled(id))).toMatchObject({ one: 'succeeded', two: 'waiting' })
    const other = await belay.request('POST', `/v1/runs/${id}/signals/paid`, { n: 2 }, { 'idempotency-key': 'same' })
    expect(other.body.code).toBe('idempotency_key_reused')
    await belay.post(`/v1/runs/${id}/signals/paid`, { n: 2 })
    expect((await belay.settled(id)).output).toEqual([{ n: 1 }, { n: 2 }])
  })

  test('a wait or a gate that nobody answers times out', async () => {
    const nodes = {
      event: { type: 'wait', event: 'never', timeout: '200ms', onError: 'end' },
      ask: review({ gate: { timeout: '200ms' }, onError: 'end' }),
    }
    const run = await belay.ended(await belay.start({ nodes, output: ref('[errors.event.code, errors.ask.code]') }))
    expect(run.output).toEqual(['timeout', 'timeout'])
    expect(await belay.approvals(run.id)).toMatchObject([{ status: 'expired' }])
  })

  test('a paused run finishes its call in flight, keeps a decision, and starts nothing until it is resumed', async () => {
    flaky.behave = async (_, { runId }) => {
      await belay.pending(runId)
      return (await belay.post(`/v1/runs/${runId}/pause`)).status
    }
    const id = await belay.start({
      nodes: { a: fragile({}), b: call('b', { a: ref('nodes.a') }), send: { type: 'tool', tool: 'send_email' } },
    })
    await belay.until(id, (run) => run.nodes.a.status === 'succeeded')
    await belay.decideNext(id)
    await belay.restartWorker()
    expect([(await belay.get(`/v1/runs/${id}`)).status, echo.calls, mail.calls]).toEqual(['paused', [], []])

    await belay.post(`/v1/runs/${id}/resume`)
    expect((await belay.ended(id)).output).toEqual({ b: { id: 'b', a: 'paused' }, send: {} })
    const types = (await belay.events(id)).map(({ type, node }) => `${type} ${node}`)
    for (const node of ['b', 'send'])
      expect(types.indexOf(`tool.started ${node}`)).toBeGreaterThan(types.indexOf('run.resumed null'))
  })

  test('a fork reuses what lies upstream, says so beforehand, and repeats no effect', async () => {
    const nodes = {
      a: call('a', { x: ref('input.x') }),
      b: call('b', { y: ref('input.y') }),
      c: call('c', { a: ref('nodes.a.x') }),
      send: { type: 'tool', tool: 'send_email', args: { body: ref('nodes.c.a') } },
    }
    const source = await belay.start({ name: 'forked', nodes }, { x: 1, y: 1 })
    await belay.decideNext(source)
    await belay.ended(source)
    const fork = async (body) => {
      echo.reset()
      const forecast = await belay.post(`/v1/runs/${source}/fork?dryRun=true`, body)
      return {
        ...forecast,
        ended: await belay.settled((await belay.post(`/v1/runs/${source}/fork`, body)).id),
        ran: called(),
      }
    }

    expect(await fork({ from: 'c' })).toMatchObject({
      reuse: ['a', 'b'],
      run: ['c', 'send'],
      ran: ['c'],
      ended: { status: 'succeeded', forkedFrom: source, nodes: { a: { status: 'succeeded', output: { x: 1 } } } },
    })
    expect(await fork({ from: 'c', input: { x: 1, y: 2 } })).toMatchObject({ reuse: ['a'], ran: ['b', 'c'] })
    expect(mail.calls).toHaveLength(1)

    await belay.upload({ name: 'forked', nodes: { ...nodes, a: call('a', { x: 5 }) } })
    expect(await fork({ from: 'send', version: 'latest' })).toMatchObject({
      reuse: ['b'],
      ran: ['a', 'c'],
      ended: { status: 'waiting' },
    })
    expect((await belay.request('POST', `/v1/runs/${source}/fork`, { from: 'sned' })).body.errors[0].remedy).toContain(
      'send',
    )
  })

  test('a fork does not ask again about a rejection that a map upstream has tolerated', async () => {
    const node = { type: 'tool', tool: 'send_email', args: { to: ref('item') } }
    const nodes = {
      send: { type: 'map', over: "['a']", tolerate: 1, node },
      last: call('last', { sent: ref('nodes.send') }),
    }
    const id = await belay.start({ nodes })
    await belay.decideNext(id, 'reject')
    await belay.ended(id)
    const fork = await belay.post(`/v1/runs/${id}/fork`, { from: 'last' })
    expect(await belay.settled(fork.id)).toMatchObject({ status: 'succeeded', output: { last: { sent: [null] } } })
  })

  test('a fork says beforehand that a subgraph with a new version runs again', async () => {
    const innermost = await belay.upload({ nodes: { v: value(1) } })
    const graph = await belay.upload({ nodes: { inner: { type: 'graph', graph: innermost } } })
    const { id } = await belay.run({
      nodes: { sub: { type: 'graph', graph }, last: call('last', {}, { needs: ['sub'] }) },
    })
    const forecast = () => belay.post(`/v1/runs/${id}/fork?dryRun=true`, { from: 'last', version: 'latest' })
    expect(await forecast()).toEqual({ reuse: ['sub'], run: ['last'] })
    await belay.upload({ nodes: { v: value(2) } }, innermost)
    expect(await forecast()).toEqual({ reuse: [], run: ['sub', 'last'] })
  })

  test('a subgraph that fails again in a retry is recorded as failed again', async () => {
    const graph = await belay.upload({ nodes: { inner: value(ref('input.missing')) } })
    const { id } = await belay.run({ nodes: { sub: { type: 'graph', graph } } })
    await belay.post(`/v1/runs/${id}/retry`)
    expect(statuses(await belay.ended(id))).toEqual({ sub: 'failed' })
    expect((await belay.events(id, 'node.failed')).filter(({ node }) => node === 'sub')).toHaveLength(2)
  })
})
