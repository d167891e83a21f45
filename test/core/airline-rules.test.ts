// All customers and flights here are invented.

import { expect, test } from 'vitest'
import rules from '../../examples/airline/rules.js'

const leg = (flight_number, date, origin, destination) => ({ flight_number, date, origin, destination })
const OUT = leg('XX1', '2024-05-20', 'AAA', 'BBB')
const BACK = leg('XX2', '2024-05-25', 'BBB', 'AAA')
const LATER = leg('XX3', '2024-05-26', 'BBB', 'AAA')
const ELSEWHERE = leg('XX4', '2024-05-26', 'BBB', 'CCC')
const party = (count) => Array(count).fill({ first_name: 'First', last_name: 'Last', dob: '1990-01-01' })
const TRIP = {
  ...{ reservation_id: 'R1', user_id: 'u1', origin: 'AAA', destination: 'BBB', flight_type: 'round_trip' },
  ...{ cabin: 'economy', flights: [OUT, BACK], passengers: party(2), created_at: '2024-05-01T10:00:00' },
  ...{ total_baggages: 2, nonfree_baggages: 0, insurance: 'no' },
}
const METHODS = ['credit_card_1', 'credit_card_2', 'certificate_1', 'certificate_2', 'gift_card_1', 'gift_card_2']

const trip = (change = {}, tool = 'get_reservation_details') => ({ tool, args: {}, result: { ...TRIP, ...change } })
const user = (membership = 'regular') => ({
  tool: 'get_user_details',
  args: { user_id: 'u1' },
  result: { membership, payment_methods: Object.fromEntries(METHODS.map((id) => [id, { id }])) },
})
const search = ({ origin, destination, date }, ...found) => ({
  tool: 'search_direct_flight',
  args: { origin, destination, date },
  result: found.map(({ date, ...flight }) => ({ status: 'available', ...flight })),
})
const failed = (tool) => ({ tool, args: { reservation_id: 'R1' }, result: 'Error: not enough seats' })
const paying = (...ids) => ({ payment_methods: ids.map((payment_id) => ({ payment_id, amount: 1 })) })
const bags = (total_baggages, nonfree_baggages) => ({ total_baggages, nonfree_baggages })

const BOOKING = { user_id: 'u1', cabin: 'economy', flights: [OUT], passengers: party(2), ...bags(0, 0), ...paying() }
const book = (args) => ['book_reservation', { ...BOOKING, ...args }]
const change = (flights, more) => [
  'update_reservation_flights',
  { reservation_id: 'R1', cabin: 'economy', flights, payment_id: 'gift_card_1', ...more },
]
const addBags = (...counts) => ['update_reservation_baggages', { reservation_id: 'R1', ...bags(...counts) }]
const rename = (count) => ['update_reservation_passengers', { reservation_id: 'R1', passengers: party(count) }]
const cancel = ['cancel_reservation', { reservation_id: 'R1' }]
const certificate = (amount) => ['send_certificate', { user_id: 'u1', amount }]

const BASIC = trip({ cabin: 'basic_economy' })
const UPGRADE = { ...BASIC, tool: 'update_reservation_flights', args: { cabin: 'business' } }
const FLOWN = { ...OUT, date: '2024-05-14' }
const SENT = { tool: 'send_certificate', args: { user_id: 'u1' }, result: 'Certificate certificate_9 added.' }

const CASES = [
  ['five passengers', book({ passengers: party(5) }), []],
  ['six passengers', book({ passengers: party(6) }), [], 'booking-passengers'],
  [
    'a passenger without a birthday',
    book({ passengers: [{ first_name: 'A', last_name: 'B' }] }),
    [],
    'booking-passengers',
  ],
  [
    'one of each kind of payment',
    book(paying('certificate_1', 'credit_card_1', 'gift_card_1', 'gift_card_2')),
    [user()],
  ],
  ['two certificates', book(paying('certificate_1', 'certificate_2')), [user()], 'booking-payment'],
  ['two credit cards', book(paying('credit_card_1', 'credit_card_2')), [], 'booking-payment'],
  ['four gift cards', book(paying(...[1, 2, 3, 4].map((n) => `gift_card_${n}`))), [], 'booking-payment'],
  ['a card from outside the profile', book(paying('credit_card_9')), [user()], 'booking-payment'],
  ['a certificate that was sent after the look-up', book(paying('certificate_9')), [user(), SENT]],
  ['a third bag that is paid for', book(bags(3, 1)), [user()]],
  ['a third bag for nothing', book(bags(3, 0)), [user()], 'booking-bags'],
  ["a charge for a gold member's free bag", book(bags(3, 1)), [user('gold')], 'booking-bags'],
  ['bags that are free for some tier', book(bags(6, 0)), []],
  ['a flight that has left', book({ flights: [FLOWN] }), [], 'booking-flights'],
  ['a delayed flight', book({}), [search(OUT, { ...OUT, status: 'delayed' })], 'booking-flights'],

  ['a change without a look-up', change([OUT, LATER]), [failed('get_reservation_details')], 'change-looked-up'],
  ['a later return', change([OUT, LATER]), [trip(), search(LATER, LATER)]],
  ['a return on a flight whose route is unknown', change([OUT, ELSEWHERE]), [trip()]],
  ['a return to elsewhere', change([OUT, ELSEWHERE]), [trip(), search(ELSEWHERE, ELSEWHERE)], 'change-route'],
  ['dropping the return', change([OUT]), [trip()], 'change-route'],
  [
    'adding a return',
    change([OUT, LATER]),
    [trip({ flight_type: 'one_way', flights: [OUT] }), search(LATER, LATER)],
    'change-route',
  ],
  ['other flights in basic economy', change([OUT, LATER]), [BASIC], 'change-basic-economy'],
  ['another cabin from basic economy', change([BACK, OUT], { cabin: 'business' }), [BASIC]],
  ['other flights after an upgrade', change([OUT, LATER]), [BASIC, UPGRADE]],
  [
    'the same after an upgrade that failed',
    change([OUT, LATER]),
    [BASIC, failed(UPGRADE.tool)],
    'change-basic-economy',
  ],
  ['keeping a flight that has left', change([FLOWN, LATER]), [trip({ flights: [FLOWN, BACK] })]],
  ['changing to a flight that has left', change([FLOWN, BACK]), [trip()], 'change-flights'],
  ['a change paid by certificate', change([OUT, LATER], { payment_id: 'certificate_1' }), [trip()], 'change-payment'],
  [
    "a change on a stranger's card",
    change([OUT, LATER], { payment_id: 'credit_card_9' }),
    [user(), trip()],
    'change-payment',
  ],

  ['removing a bag', addBags(1, 0), [trip()], 'bags-only-added'],
  ['adding a paid bag', addBags(3, 1), [user(), trip()]],
  ['adding it for nothing', addBags(3, 0), [user(), trip()], 'bags-charge'],
  ['adding it for nothing after an upgrade', addBags(3, 0), [user(), trip(), UPGRADE]],
  ['a bag that stays paid after an upgrade', addBags(4, 1), [user(), trip({ cabin: 'business', ...bags(3, 1) })]],
  ['other passengers', rename(2), [trip()]],
  ['fewer passengers', rename(1), [trip()], 'passenger-count'],

  ['cancelling without a look-up', cancel, [trip({ reservation_id: 'R2' })], 'cancel-looked-up'],
  ['cancelling without grounds', cancel, [user('gold'), trip()], 'cancel-grounds'],
  ['cancelling after 24 hours', cancel, [trip({ created_at: '2024-05-14T15:00:00' })]],
  ['cancelling a second later', cancel, [trip({ created_at: '2024-05-14T14:59:59' })], 'cancel-grounds'],
  ['cancelling with insurance', cancel, [trip({ insurance: 'yes' })]],
  ['cancelling after an upgrade to business', cancel, [BASIC, UPGRADE]],
  ['cancelling after an upgrade and another look-up', cancel, [BASIC, UPGRADE, BASIC]],
  ['cancelling a flight that is no longer offered', cancel, [trip(), search(OUT)]],
  ['cancelling one that still is', cancel, [trip(), search(OUT, OUT)], 'cancel-grounds'],
  ['cancelling a trip under way', cancel, [trip({ cabin: 'business', flights: [FLOWN, BACK] })], 'cancel-unflown'],

  ["a silver member's cancelled flight", certificate(200), [user('silver'), trip()]],
  ['an insured one', certificate(200), [user(), trip({ insurance: 'yes' })]],
  ['a regular member in economy', certificate(200), [user(), trip()], 'certificate-grounds', 'certificate-amount'],
  ['a certificate with no facts', certificate(200), [user('gold')], 'certificate-grounds', 'certificate-amount'],
  ['another amount', certificate(150), [user('gold'), trip()], 'certificate-amount'],
  ['a delay after cancelling', certificate(100), [user('gold'), trip(), trip({}, 'cancel_reservation')]],
]

test.each(CASES)('%s', (_, [tool, args], calls, ...broken) => {
  const refusing = rules.filter((rule) => rule.tool === tool && rule.require({ args, calls }) !== true)
  expect(refusing.map(({ name }) => name)).toEqual(broken)
})

test('every rule has a case that it refuses', () => {
  expect(new Set(CASES.flatMap((each) => each.slice(3)))).toEqual(new Set(rules.map(({ name }) => name)))
})
