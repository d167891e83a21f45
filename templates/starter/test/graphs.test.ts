// These run on the real engine. The model is a script, and nothing is really published.

import assert from 'node:assert/strict'
import { test } from 'node:test'
import { scripted, testBelay } from 'belay/testing'
import config from '../belay.config.js'
import { announce } from '../graphs/announce.js'
import { draft } from '../graphs/draft.js'

const stubs = { publish: { file: 'nowhere.txt' } }

test('an announcement is published only once it is approved', async (t) => {
  const belay = await testBelay({ ...config, stubs })
  t.after(() => belay.close())

  const waiting = await belay.run(announce, { text: 'Version 2 is out.' })
  assert.equal(waiting.approvals[0]?.title, 'Publish these 4 words?')
  assert.deepEqual(waiting.effects, [])

  const run = await belay.decide(waiting.approvals[0], { decision: 'approve' })
  assert.deepEqual(run.output, { words: 4, file: 'nowhere.txt' })
})

test('a rejected draft goes back to the model with the comment', async (t) => {
  const belay = await testBelay({ ...config, stubs, models: { default: scripted(['We moved!!!', 'We have moved.']) } })
  t.after(() => belay.close())

  const run = await belay.run(
    draft,
    { topic: 'our new office' },
    {
      decide: ({ args }) =>
        args?.text === 'We moved!!!' ? { decision: 'reject', comment: 'Calmer, please.' } : { decision: 'approve' },
    },
  )
  assert.equal(run.output.text, 'We have moved.')
  assert.match(belay.requests[1]?.last ?? '', /Calmer, please/)
  assert.equal(run.effects.length, 1)
})
