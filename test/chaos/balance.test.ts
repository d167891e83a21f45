// A clean round means something only if each count can rise, so each is shown a ledger that is wrong in its way.

import { expect, test } from 'vitest'
import { imbalancesOf } from './balance.js'
import { ITEMS } from './booking.js'

const entry =
  (kind) =>
  (item, receipt = item) => ({ kind, booking: 0, item, receipt, idempotencyKey: `key ${receipt}` })
const [made, undone, refused] = ['made', 'undone', 'undo refused'].map(entry)
const listed = (item, status) => ({ id: `key ${item}`, result: { receipt: item }, status })
const question = (item, status) => ({ status, show: { result: { receipt: item } } })

function countsOf(ledger, { status = 'failed', output, effects = [], approvals = [] } = {}) {
  const after = { run: { status, output }, effects, approvals }
  return imbalancesOf(ledger, [{ plan: { booking: 0, ending: status }, after, decisions: [], errors: [] }])
}

test.each([
  ['undoneTwice', [made('table'), undone('table'), undone('table')]],
  ['undoneUnmade', [{ kind: 'undone', receipt: 'unheard of' }]],
  ['madeTwice', [made('table'), made('table', 'second')]],
  ['undoneOutOfOrder', [made('table'), made('deposit'), undone('table'), undone('deposit')]],
  ['undoneOutOfOrder', [made('table'), made('deposit'), refused('deposit'), undone('table')]],
  ['standingUnasked', [made('table')]],
  ['standingUnasked', [made('table'), made('deposit')], { approvals: [question('table', 'pending')] }],
  ['standingUnasked', [made('table'), refused('table')], { approvals: [question('table', 'superseded')] }],
  ['standingUnasked', [made('table'), refused('table')], { approvals: [question('deposit', 'pending')] }],
  ['missingFromSuccess', [...ITEMS.map((item) => made(item)), undone('courier')], { status: 'succeeded' }],
  [
    'wrongEndings',
    [made('table'), undone('table'), made('table', 'second')],
    { status: 'succeeded', output: { table: 'table' } },
  ],
  ['wrongEffectLists', [made('table')], { effects: [listed('table', 'undone')] }],
  ['bookedWithoutApproval', [{ ...made('deposit'), approved: false }]],
])('%s is counted (%#)', (name, ledger, told) => {
  expect(countsOf(ledger, told)[name]).toBe(1)
})

test('items of a map are undone in any order, and older effects wait behind an undo that a person is asked about', () => {
  const rooms = ['room 0', 'room 1']
  const ledger = [made('table'), ...rooms.map((room) => made(room)), undone('room 0'), refused('room 1')]
  const effects = [listed('table', 'done'), listed('room 0', 'undone'), listed('room 1', 'undo_failed')]
  const counts = countsOf(ledger, { effects, approvals: [question('room 1', 'pending')] })
  expect(Object.entries(counts).filter(([, count]) => count !== 0)).toEqual([])
})
