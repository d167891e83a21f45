import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { temporaryFolder } from '../support/folders.js'
import { answered, serve, user } from './models-support.js'

function recordingFile() {
  const file = join(temporaryFolder(), 'new', 'calls.jsonl')
  return { file, record: { recording: { file, mode: 'record' } }, replay: { recording: { file, mode: 'replay' } } }
}

test('a conversation replays offline under other call ids and caps', async () => {
  const { file, record, replay } = recordingFile()
  const script = ({ messages }) =>
    messages.length === 1 ? { calls: [{ name: 'book' }] } : `Made ${messages[2].tool_call_id} with top-secret-key`
  const { ask, requests } = await serve(script, { apiKey: 'top-secret-key' })
  const converse = async (config, callIdSeed, maxOutputTokens) => {
    const first = await ask({ callIdSeed, maxOutputTokens }, config)
    const { id } = first.message.calls[0]
    return { id, last: await ask({ messages: [...answered(first), user(`Handle: ${id}`)], maxOutputTokens }, config) }
  }
  const live = await converse(record, 'run 1', 100)
  const replayed = await converse(replay, 'run 2', 200)
  expect(replayed.id).not.toBe(live.id)
  expect(replayed.last.message.content).toBe(`Made ${replayed.id} with [redacted]`)
  expect(replayed.last.usage).toEqual(live.last.usage)
  expect(requests).toHaveLength(2)
  expect(readFileSync(file, 'utf8')).not.toContain('top-secret-key')
})

test('a missing file or request is a permanent error', async () => {
  const { record, replay } = recordingFile()
  const { ask, requests } = await serve('Hi')
  const miss = { kind: 'not_recorded', details: { retryable: false } }
  await expect(ask({}, replay)).rejects.toMatchObject(miss)
  await ask({}, record)
  const message = expect.stringContaining('Something else')
  await expect(ask({ messages: [user('Something else')] }, replay)).rejects.toMatchObject({ ...miss, message })
  await expect(ask({ instructions: 'New' }, replay)).rejects.toMatchObject(miss)
  expect(requests).toHaveLength(1)
})

test('a refusal replays, and an outage is not recorded', async () => {
  const { record, replay } = recordingFile()
  const answers = [{ finish: 'content_filter' }, { status: 500 }]
  const { ask } = await serve(() => answers.shift())
  await expect(ask({}, record)).rejects.toMatchObject({ kind: 'content_filter' })
  await expect(ask({}, record)).rejects.toMatchObject({ kind: 'unavailable' })
  await expect(ask({}, replay)).rejects.toMatchObject({ kind: 'content_filter' })
})

test('a file counts by its content, and not by the form that the model got it in', async () => {
  const { record, replay } = recordingFile()
  const { ask } = await serve('Twelve')
  const about = (id, part) => ({ messages: [{ ...user('Total?'), files: [{ id }], parts: [part] }] })
  await ask(about('one', { type: 'pdf', name: 'Bill', url: 'data:application/pdf;base64,AAAA' }), record)
  const text = { type: 'text', text: 'Total 12' }
  expect((await ask(about('one', text), replay)).message.content).toBe('Twelve')
  await expect(ask(about('two', text), replay)).rejects.toMatchObject({ kind: 'not_recorded' })
})
