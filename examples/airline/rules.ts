// The parts of an airline's support policy that code can check. The policy is that of Sierra's tau-bench (MIT).
// A rule returns true, or tells the agent what is wrong.

import type { Policy } from 'belay'
import { lookUpFirst, reservationRule, rule, type Verdict } from './builders.js'
import {
  type Cabin,
  type Call,
  isMissingFromProfile,
  isSameLeg,
  type Leg,
  type Membership,
  mayBeCancelledByAirline,
  type Passenger,
  profileOf,
  type Reservation,
  reservationsIn,
  routeOf,
  statusOf,
} from './records.js'

// The policy's own time. Reservations give theirs in the same zone.
const TODAY = '2024-05-15'
const A_DAY_AGO = '2024-05-14T15:00:00'

const FREE_BAGS: Record<Membership, Record<Cabin, number>> = {
  regular: { basic_economy: 0, economy: 1, business: 2 },
  silver: { basic_economy: 1, economy: 2, business: 3 },
  gold: { basic_economy: 2, economy: 3, business: 3 },
}
const MOST_OF_A_KIND = { certificate: 1, credit_card: 1, gift_card: 3 }
const COMPENSATION = { cancelled: 100, delayed: 50 }

type Bags = { total_baggages: number; nonfree_baggages: number }
type Party = Pick<Reservation, 'user_id' | 'cabin' | 'passengers'>
type Booking = Party & Bags & { flights: Leg[]; payment_methods: { payment_id: string }[] }
type FlightChange = { flights: Leg[]; payment_id: string }
type Certificate = { user_id: string; amount: number }

function inProfile(calls: Call[], user: string, paymentIds: string[]): Verdict {
  const missing = paymentIds.find((id) => isMissingFromProfile(calls, user, id))
  return missing === undefined || `${missing} is not in the customer's profile.`
}

function bookable(calls: Call[], legs: Leg[]): Verdict {
  const closed = legs.find((leg) => leg.date < TODAY || (statusOf(calls, leg) ?? 'available') !== 'available')
  return closed === undefined || `${closed.flight_number} on ${closed.date} is no longer open for booking.`
}

/** How many of the bags cost money: one figure, or one for each tier if the customer's is not known. */
function bagsToPay(calls: Call[], { user_id, cabin, passengers }: Party, total: number): number[] {
  const membership = profileOf(calls, user_id)?.membership
  const allowances = membership === undefined ? Object.values(FREE_BAGS) : [FREE_BAGS[membership]]
  return allowances.map((free) => Math.max(0, total - free[cabin] * passengers.length))
}

function chargesBetween({ total_baggages, nonfree_baggages }: Bags, figures: number[]): Verdict {
  const [least, most] = [Math.min(...figures), Math.max(...figures)]
  if (nonfree_baggages >= least && nonfree_baggages <= most) return true
  const due = least === most ? least : `${least} to ${most}`
  return `Of ${total_baggages} bags, ${due} have to be paid for, not ${nonfree_baggages}.`
}

function newLegs(reservation: Reservation, legs: Leg[]): Leg[] {
  return legs.filter((leg) => !reservation.flights.some((held) => isSameLeg(held, leg)))
}

function keepsFlights(reservation: Reservation, legs: Leg[]): boolean {
  return legs.length === reservation.flights.length && newLegs(reservation, legs).length === 0
}

function keepsTrip(reservation: Reservation, { flights }: FlightChange, calls: Call[]): Verdict {
  const routes = flights.map((leg) => routeOf(calls, leg))
  if (keepsFlights(reservation, flights) || routes.includes(undefined)) return true
  const { origin, destination, flight_type } = reservation
  const leaves = (airport: string): boolean => routes.some((route) => route?.origin === airport)
  const reaches = (airport: string): boolean => routes.some((route) => route?.destination === airport)
  const returns = flight_type === 'round_trip'
  if (leaves(origin) && reaches(destination) && leaves(destination) === returns && reaches(origin) === returns)
    return true
  const given = routes.map((route) => `${route?.origin} to ${route?.destination}`).join(', ')
  return `The trip is from ${origin} to ${destination}${returns ? ' and back' : ', one way'}, but these flights go ${given}. List the flights that stay as well.`
}

/** The customer's reservations that can earn a certificate. Any state counts, as a change may have left business. */
function compensable(calls: Call[], user: string): Reservation[] {
  const isRegular = profileOf(calls, user)?.membership === 'regular'
  return reservationsIn(calls).filter(
    ({ user_id, insurance, cabin }) => user_id === user && (!isRegular || insurance === 'yes' || cabin === 'business'),
  )
}

function earning(calls: Call[], { user_id, amount }: Certificate, cause: keyof typeof COMPENSATION): Reservation[] {
  return compensable(calls, user_id).filter(({ passengers }) => amount === COMPENSATION[cause] * passengers.length)
}

const booking: Policy[] = [
  rule<Booking>(
    'book_reservation',
    'booking-passengers',
    'at most five passengers, each with a first name, a last name and a date of birth',
    ({ passengers }) => {
      if (passengers.length > 5) return `There are ${passengers.length} passengers.`
      const incomplete = passengers.findIndex(({ first_name, last_name, dob }) => !(first_name && last_name && dob))
      return incomplete < 0 || `Passenger ${incomplete + 1} lacks a name or a date of birth.`
    },
  ),
  rule<Booking>(
    'book_reservation',
    'booking-payment',
    "at most one certificate, one credit card and three gift cards, all from the customer's profile",
    ({ user_id, payment_methods }, calls) => {
      const ids = [...new Set(payment_methods.map(({ payment_id }) => payment_id))]
      for (const [kind, most] of Object.entries(MOST_OF_A_KIND)) {
        const used = ids.filter((id) => id.startsWith(kind))
        if (used.length > most) return `A booking can use only ${most} of ${used.join(', ')}.`
      }
      return inProfile(calls, user_id, ids)
    },
  ),
  rule<Booking>('book_reservation', 'booking-bags', 'a charge for just the bags beyond the allowance', (args, calls) =>
    chargesBetween(args, bagsToPay(calls, args, args.total_baggages)),
  ),
  rule<Booking>('book_reservation', 'booking-flights', 'flights that are open for booking', ({ flights }, calls) =>
    bookable(calls, flights),
  ),
]

const changes: Policy[] = [
  lookUpFirst('update_reservation_flights', 'change-looked-up'),
  reservationRule<FlightChange>(
    'update_reservation_flights',
    'change-basic-economy',
    'the same flights, as long as the reservation is in basic economy',
    (reservation, { flights }) =>
      reservation.cabin !== 'basic_economy' ||
      keepsFlights(reservation, flights) ||
      `${reservation.reservation_id} is in basic economy. Its cabin can change, but its flights cannot.`,
  ),
  reservationRule(
    'update_reservation_flights',
    'change-route',
    'the same origin, destination and trip type',
    keepsTrip,
  ),
  reservationRule<FlightChange>(
    'update_reservation_flights',
    'change-flights',
    'new flights that are open for booking',
    (reservation, { flights }, calls) => bookable(calls, newLegs(reservation, flights)),
  ),
  reservationRule<FlightChange>(
    'update_reservation_flights',
    'change-payment',
    "a gift card or credit card from the customer's profile",
    (reservation, { flights, payment_id }, calls) =>
      payment_id.startsWith('certificate') && !keepsFlights(reservation, flights)
        ? 'A certificate cannot pay for a change of flights.'
        : inProfile(calls, reservation.user_id, [payment_id]),
  ),
  reservationRule<Bags>(
    'update_reservation_baggages',
    'bags-only-added',
    'no fewer checked bags than before',
    ({ total_baggages: before }, { total_baggages }) =>
      total_baggages >= before || `The reservation has ${before} checked bags, and none can be removed.`,
  ),
  reservationRule<Bags>(
    'update_reservation_baggages',
    'bags-charge',
    'a charge for just the bags beyond the allowance',
    (reservation, args, calls) => {
      const due = bagsToPay(calls, reservation, args.total_baggages)
      // The policy does not say that a change of cabin reprices earlier bags, so they may stay as they were charged.
      const [paid, added] = [reservation.nonfree_baggages, args.total_baggages - reservation.total_baggages]
      return chargesBetween(args, [...due, Math.max(paid, Math.min(...due, paid + added))])
    },
  ),
  reservationRule<{ passengers: Passenger[] }>(
    'update_reservation_passengers',
    'passenger-count',
    'as many passengers as before',
    ({ passengers: before }, { passengers }) =>
      passengers.length === before.length || `The reservation is for ${before.length}, and that cannot change.`,
  ),
]

const cancellations: Policy[] = [
  lookUpFirst('cancel_reservation', 'cancel-looked-up'),
  reservationRule(
    'cancel_reservation',
    'cancel-unflown',
    'a trip of which no part has been flown',
    (trip, _, calls) => {
      const flown = trip.flights.find((flight) => flight.date < TODAY && !mayBeCancelledByAirline(calls, flight))
      return flown === undefined || `${flown.flight_number} left on ${flown.date}. Transfer the customer to a person.`
    },
  ),
  reservationRule(
    'cancel_reservation',
    'cancel-grounds',
    'a reservation that is under 24 hours old, in business or insured, or whose flight the airline cancelled',
    ({ created_at, cabin, insurance, flights }, _, calls) =>
      created_at >= A_DAY_AGO ||
      cabin === 'business' ||
      insurance === 'yes' ||
      flights.some((flight) => mayBeCancelledByAirline(calls, flight)) ||
      `It was booked on ${created_at}, in ${cabin} and without insurance. If the customer says that the airline cancelled a flight, search that flight's route and date to confirm it.`,
  ),
]

const certificates: Policy[] = [
  rule<Certificate>(
    'send_certificate',
    'certificate-grounds',
    'a reservation that you have looked up, which is insured, in business, or held by a silver or gold member',
    ({ user_id }, calls) =>
      compensable(calls, user_id).length > 0 || `You have seen no reservation of ${user_id} that earns compensation.`,
  ),
  rule<Certificate>(
    'send_certificate',
    'certificate-amount',
    '$100 a passenger for a cancelled flight, or $50 a passenger for a delayed one',
    (args, calls) =>
      earning(calls, args, 'cancelled').length + earning(calls, args, 'delayed').length > 0 ||
      `$${args.amount} fits none of the reservations that earn compensation.`,
  ),
]

export default [...booking, ...changes, ...cancellations, ...certificates]
