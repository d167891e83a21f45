// Counts the ways in which bookings left the supplier's ledger out of balance, and where Belay's word differs from it.

import { isDeepStrictEqual } from 'node:util'
import { ITEMS, STAGES } from './booking.js'
import { isKept } from './violations.js'

const ofKind = (entries, wanted) => entries.filter(({ kind }) => kind === wanted)
const has = (entries, kind, { receipt }) => ofKind(entries, kind).some((entry) => entry.receipt === receipt)
const standingIn = (entries) => ofKind(entries, 'made').filter((made) => !has(entries, 'undone', made))
/** The entries of a kind for which `holds(entry, the entries before it)`. */
const where = (entries, kind, holds) =>
  entries.filter((entry, index) => entry.kind === kind && holds(entry, entries.slice(0, index)))

/** A person undoes by hand whenever they like. */
function isOutOfOrder(undo, before) {
  const madeAt = before.findIndex(({ receipt }) => receipt === undo.receipt)
  if (undo.byHand || madeAt === -1) return false
  return standingIn(before.slice(madeAt)).some((later) => STAGES[later.item] !== STAGES[undo.item])
}

const isBeforeAPerson = ({ receipt, idempotencyKey }, approvals) =>
  approvals.some(
    ({ status, args, show }) =>
      status === 'pending' &&
      (args?.receipt === receipt || show?.result?.receipt === receipt || show?.idempotencyKey === idempotencyKey),
  )

/** Effects are undone the newest first, so the older ones wait behind an undo that a person is asked about. */
const isAccountedFor = (made, standing, approvals) =>
  standing.some(
    (other, index) =>
      isBeforeAPerson(other, approvals) &&
      (index >= standing.indexOf(made) || STAGES[other.item] === STAGES[made.item]),
  )

function isListedWrongly(entries, effects) {
  const statusOf = (made) =>
    has(entries, 'undone', made) ? 'undone' : has(entries, 'undo refused', made) ? 'undo_failed' : 'done'
  const real = ofKind(entries, 'made').map((made) => `${made.idempotencyKey} ${made.receipt} ${statusOf(made)}`)
  const listed = effects.map(({ id, result, status }) => `${id} ${result?.receipt} ${status}`)
  return !isDeepStrictEqual(real.sort(), listed.sort())
}

function hasWrongEnding({ plan, after: { run } }, standing) {
  if (run.status === 'succeeded') {
    const receipts = Object.fromEntries(standing.map(({ item, receipt }) => [item, receipt]))
    return !(plan.retried || plan.ending === 'succeeded') || !isDeepStrictEqual(run.output, receipts)
  }
  // A run that fails does not end while a person is asked about one of its undos.
  return plan.retried || !(run.status === plan.ending || (plan.remedy === 'leave open' && run.status === 'waiting'))
}

/** The violations of one booking. `entries` is its part of the ledger. */
export function imbalanceOf(entries, booking) {
  const { run, effects, approvals } = booking.after
  const standing = standingIn(entries)
  const succeeded = run.status === 'succeeded'
  const isSecond = (made, before) => standingIn(before).some(({ item }) => item === made.item)
  return {
    madeTwice: where(entries, 'made', isSecond).length,
    undoneTwice: where(entries, 'undone', (undo, before) => has(before, 'undone', undo)).length,
    undoneOutOfOrder: where(entries, 'undone', isOutOfOrder).length,
    standingUnasked: succeeded ? 0 : standing.filter((made) => !isAccountedFor(made, standing, approvals)).length,
    missingFromSuccess: succeeded ? ITEMS.filter((item) => !standing.some((made) => made.item === item)).length : 0,
    bookedWithoutApproval: entries.filter(({ approved }) => approved === false).length,
    wrongEffectLists: Number(isListedWrongly(entries, effects)),
    wrongEndings: Number(hasWrongEnding(booking, standing)),
    stuckBookings: Number(booking.stuck === true),
    lostBookingDecisions: booking.decisions.filter((each) => !isKept(approvals, each)).length,
    refusedBookingRequests: booking.errors.length,
  }
}

export const entriesOf = (ledger, { plan }) => ledger.filter(({ booking }) => booking === plan.booking)

export function imbalancesOf(ledger, bookings) {
  // An undo of a receipt that was never given out belongs to no booking.
  const total = { undoneUnmade: ofKind(ledger, 'undone').filter(({ booking }) => booking === undefined).length }
  for (const booking of bookings)
    for (const [name, count] of Object.entries(imbalanceOf(entriesOf(ledger, booking), booking)))
      total[name] = (total[name] ?? 0) + count
  return total
}

/** What the bookings went through, which shows that a clean round had something to get wrong. */
export function summaryOf(ledger, bookings) {
  const count = (holds) => bookings.filter(holds).length
  return {
    runs: bookings.length,
    failed: count(({ plan }) => plan.ending === 'failed'),
    cancelled: count(({ plan }) => plan.ending === 'cancelled'),
    retried: count(({ mended }) => mended),
    made: ofKind(ledger, 'made').length,
    undone: ofKind(ledger, 'undone').length,
    undoneByHand: ledger.filter(({ byHand }) => byHand).length,
    undosRefused: ofKind(ledger, 'undo refused').length,
    beforeAPerson: bookings.flatMap((booking) =>
      standingIn(entriesOf(ledger, booking)).filter((made) => isBeforeAPerson(made, booking.after.approvals)),
    ).length,
  }
}
