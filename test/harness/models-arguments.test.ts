import { expect, test } from 'vitest'
import { readArguments } from '../../harness/models/repair.js'
import { namesAndArgs, replyTo } from './models-support.js'

test.each(['12345678901234567891', '-12345678901234567891', '1e999', '-1E+999'])(
  'a call with the number %s is not made, since the tool would get another',
  (number) => {
    expect(readArguments(`{"id": ${number}}`)).toEqual({
      problem: expect.stringContaining(`id: the number ${number} `),
    })
  },
)

test('long digits in a string, and large numbers that are exact, pass', () => {
  const args = { id: 'a "12345678901234567891" 1e999', n: 9007199254740991, big: 1e300 }
  expect(readArguments(JSON.stringify(args))).toEqual({ args, repairs: [] })
})

const CALL = '{"name":"book","arguments":{"id":7312640981234567891}}'
const CHAT_REPLY = `{"choices":[{"finish_reason":"tool_calls","message":{"tool_calls":[{"function":${CALL}}]}}]}`

test.each([
  ['chat', 'a whole body', CHAT_REPLY],
  ['chat', 'a stream', `data: ${CHAT_REPLY}\n\n`],
  ['chat', 'a stream without its last blank line', `data: ${CHAT_REPLY}`],
  ['responses', 'a whole body', `{"status":"completed","output":[{"type":"function_call",${CALL.slice(1)}]}`],
])('on %s, arguments that come as an object in %s keep the digits of a long id', async (api, _form, body) => {
  const reply = await replyTo({ body }, {}, { api })
  expect(namesAndArgs(reply)).toEqual([['book', { id: '7312640981234567891' }]])
})
