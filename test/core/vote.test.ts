import { expect, test } from 'vitest'
import { castVote } from '../../core/gate/vote.js'

const REPEAT = {
  kind: 'repeat',
  status: 'pending',
  accepts: ['approve', 'respond', 'reject'],
  args: {},
  schema: null,
  earlier: { result: 'sent' },
  approvals: 2,
  approvers: [],
  decisions: [],
}

test.each([
  [{}, {}, 'answered'],
  [{ value: null }, { value: null }, 'answered'],
  [{}, { value: null }, 'pending'],
])('two responses, %j and %j, leave an approval %s', (first, second, status) => {
  const respond = (approval, by, response) =>
    castVote(approval, { decision: 'respond', by, via: 'api', at: '', ...response }, { names: [] }, { reading: {} })
      .approval
  expect(respond(respond(REPEAT, 'ann', first), 'bob', second).status).toBe(status)
})
