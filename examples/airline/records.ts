// What an agent knows of customers, reservations and flights, read from the results that it has seen.

export type Call = { tool: string; args: unknown; result: unknown }
export type Cabin = 'basic_economy' | 'economy' | 'business'
export type Membership = 'regular' | 'silver' | 'gold'
export type Leg = { flight_number: string; date: string }
export type Flight = Leg & { origin: string; destination: string; status?: string }
export type Passenger = { first_name?: string; last_name?: string; dob?: string }
export type Profile = { membership: Membership; payment_methods: Record<string, unknown> }
export type Reservation = {
  reservation_id: string
  user_id: string
  origin: string
  destination: string
  flight_type: 'one_way' | 'round_trip'
  cabin: Cabin
  flights: Flight[]
  passengers: Passenger[]
  created_at: string
  total_baggages: number
  nonfree_baggages: number
  insurance: 'yes' | 'no'
}

/** An error comes as plain text, so a result has to be told by its fields. */
function has(value: unknown, field: string): boolean {
  return typeof value === 'object' && value !== null && field in value
}

function argument({ args }: Call, name: string): unknown {
  return (args as Record<string, unknown>)[name]
}

/**
 * Each state in which a reservation was seen, oldest first. A booking or a change answers with the new state, but for
 * the cabin: results go on naming the old one, so it is taken from the arguments of the change.
 */
export function reservationsIn(calls: Call[]): Reservation[] {
  const cabins = new Map<string, Cabin>()
  return calls.flatMap((call) => {
    if (!has(call.result, 'reservation_id') || !has(call.result, 'flights')) return []
    const reservation = call.result as Reservation
    const id = reservation.reservation_id
    if (call.tool === 'update_reservation_flights') cabins.set(id, argument(call, 'cabin') as Cabin)
    if (call.tool === 'book_reservation') cabins.delete(id)
    return { ...reservation, cabin: cabins.get(id) ?? reservation.cabin }
  })
}

export function reservationOf(calls: Call[], id: string): Reservation | undefined {
  return reservationsIn(calls).findLast(({ reservation_id }) => reservation_id === id)
}

export function profileOf(calls: Call[], user: string): Profile | undefined {
  const lookup = calls.findLast(
    (call) => call.tool === 'get_user_details' && argument(call, 'user_id') === user && has(call.result, 'membership'),
  )
  return lookup?.result as Profile | undefined
}

/** True only if the profile has been seen without it. A certificate that was sent since then is in the profile too. */
export function isMissingFromProfile(calls: Call[], user: string, paymentId: string): boolean {
  const profile = profileOf(calls, user)
  if (profile === undefined || has(profile.payment_methods, paymentId)) return false
  return !calls.some(
    (call) =>
      call.tool === 'send_certificate' &&
      argument(call, 'user_id') === user &&
      String(call.result).split(/\W+/).includes(paymentId),
  )
}

function flightsFoundBy(call: Call): Flight[] {
  if (!call.tool.startsWith('search_') || !Array.isArray(call.result)) return []
  // A direct flight has no date of its own in the result.
  return call.result.flat().map((flight) => ({ date: argument(call, 'date'), ...flight }))
}

export function isSameLeg(one: Leg, other: Leg): boolean {
  return one.flight_number === other.flight_number && one.date === other.date
}

/** A flight number has the same route on every day. */
export function routeOf(calls: Call[], { flight_number }: Leg): Flight | undefined {
  const known = [...calls.flatMap(flightsFoundBy), ...reservationsIn(calls).flatMap(({ flights }) => flights)]
  return known.find((flight) => flight.flight_number === flight_number)
}

export function statusOf(calls: Call[], leg: Leg): string | undefined {
  return calls.flatMap(flightsFoundBy).findLast((flight) => isSameLeg(flight, leg))?.status
}

/** No tool reports a cancellation outright, so it is enough that a search of the flight's route and day lacks it. */
export function mayBeCancelledByAirline(calls: Call[], flight: Flight): boolean {
  const status = statusOf(calls, flight)
  if (status !== undefined) return status === 'cancelled'
  return calls.some(
    (call) =>
      call.tool === 'search_direct_flight' &&
      Array.isArray(call.result) &&
      (['origin', 'destination', 'date'] as const).every((field) => argument(call, field) === flight[field]),
  )
}
