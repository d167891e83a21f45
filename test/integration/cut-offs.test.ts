import { once } from 'node:events'
import { createServer } from 'node:http'
import { describe, expect, test } from 'vitest'
import { eventually } from '../support/api-client.js'
import { bank, belay, book, hasty, node, post, transfer } from '../support/gate-belay.js'

describe('effects whose outcome is in doubt', () => {
  const untilStopped = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject))
  async function cutOff() {
    hasty.behave = untilStopped
    const id = await belay.start(node('hasty', { n: 1 }))
    await belay.decideNext(id)
    const [question] = await belay.pending(id)
    expect(question).toMatchObject({ kind: 'outcome', tool: 'hasty', args: { n: 1 } })
    hasty.behave = () => 'second try'
    return question
  }

  test.each([
    ['approve', {}, 2, { status: 'succeeded', output: { act: 'second try' } }],
    ['respond', { value: 'it went' }, 1, { status: 'succeeded', output: { act: 'it went' } }],
    ['reject', {}, 1, { status: 'failed', error: { code: 'tool_failed', reason: 'outcome_unknown' } }],
  ])('a person is asked, and may %s', async (answer, more, calls, expected) => {
    const question = await cutOff()
    await belay.decide(question, answer, more)
    expect(await belay.ended(question.runId)).toMatchObject(expected)
    expect(hasty.calls).toHaveLength(calls)
  })

  test('a connection that is lost after the request has gone leaves the outcome unknown, and a refused one does not', async () => {
    const server = createServer((request) => request.socket.destroy())
    await once(server.listen(0, '127.0.0.1'), 'listening')
    const url = `http://127.0.0.1:${server.address().port}`
    book.behave = () => fetch(url, { method: 'POST' })
    const lost = await belay.run(node('book', { room: 1 }))
    await once(server.close(), 'close')
    expect(await belay.pending(lost.id)).toMatchObject([{ kind: 'outcome', tool: 'book' }])
    expect(book.calls).toHaveLength(1)

    expect((await belay.run(node('book', { room: 1 }))).error.code).toBe('tool_failed')
  })

  test('a retry asks again rather than guess', async () => {
    const question = await cutOff()
    await belay.decide(question, 'reject')
    await belay.ended(question.runId)
    await belay.post(`/v1/runs/${question.runId}/retry`)
    expect(await belay.pending(question.runId)).toMatchObject([{ kind: 'outcome' }])
    expect(hasty.calls).toHaveLength(1)
  })

  test('a call that reports late withdraws the question', async () => {
    hasty.behave = (_, { runId }) => belay.pending(runId).then(() => 'late')
    const id = await belay.start(node('hasty'))
    await belay.decideNext(id)
    expect((await belay.ended(id)).output).toEqual({ act: 'late' })
    expect(await belay.approvals(id)).toMatchObject([{ kind: 'tool' }, { kind: 'outcome', status: 'superseded' }])
  })

  test.each([
    [true, 1, 'found'],
    [false, 2, 'second try'],
  ])('reconcile answers instead of a person (it happened: %s)', async (happened, calls, output) => {
    transfer.behave = (args, context) => {
      if (happened) bank.transfers.push(context.idempotencyKey)
      transfer.behave = () => 'second try'
      return untilStopped(args, context)
    }
    const id = await belay.start(node('transfer'))
    await belay.decideNext(id)
    expect([(await belay.ended(id)).output.act, transfer.calls.length, (await belay.approvals(id)).length]).toEqual([
      output,
      calls,
      1,
    ])
  })

  test('a cut-off effect is resolved before its node starts one with other arguments', async () => {
    book.behave = untilStopped
    const nodes = {
      pick: { type: 'value', value: '${{ visit }}' },
      act: {
        type: 'tool',
        tool: 'book',
        args: { room: '${{ nodes.pick }}' },
        // The call has to start within this, even on a busy machine.
        timeout: '5s',
        onError: { back: 'pick', max: 1 },
      },
    }
    const id = await belay.start({ nodes })
    await eventually(() => book.calls.length)
    book.behave = (args) => args
    expect(await belay.pending(id)).toMatchObject([{ kind: 'outcome', args: { room: 1 } }])
    expect(book.calls).toEqual([{ room: 1 }])
  })

  test.each([
    ['an idempotent tool is tried again, with the same key', post, {}, 3],
    ['unless its error says not to', post, { retryable: false }, 1],
    ['any other is not', hasty, {}, 1],
    ['unless its error says so', hasty, { retryable: true }, 3],
  ])('%s', async (_, tool, flags, calls) => {
    const keys = new Set()
    tool.behave = (_args, { idempotencyKey }) => {
      keys.add(idempotencyKey)
      throw Object.assign(new Error('refused'), flags)
    }
    const id = await belay.start(node(tool.definition.name))
    await belay.decideNext(id)
    expect([(await belay.ended(id)).error.code, tool.calls.length, keys.size]).toEqual(['tool_failed', calls, 1])
  })
})
