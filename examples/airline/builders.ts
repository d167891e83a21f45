// Makes policies out of functions that know the types of their arguments.

import type { Policy } from 'belay'
import { type Call, type Reservation, reservationOf } from './records.js'

/** True, or what is wrong. */
export type Verdict = true | string

export function rule<Args>(
  tool: string,
  name: string,
  expected: string,
  judge: (args: Args, calls: Call[]) => Verdict,
): Policy {
  return { tool, name, expected, require: ({ args, calls }) => judge(args as Args, calls) }
}

/** A rule about a reservation as it now stands. It has nothing to say about one that the agent has not seen. */
export function reservationRule<Args>(
  tool: string,
  name: string,
  expected: string,
  judge: (reservation: Reservation, args: Args, calls: Call[]) => Verdict,
): Policy {
  return rule<Args & { reservation_id: string }>(tool, name, expected, (args, calls) => {
    const reservation = reservationOf(calls, args.reservation_id)
    return reservation === undefined || judge(reservation, args, calls)
  })
}

/** For the calls of which the policy says that the agent has to make sure first. */
export function lookUpFirst(tool: string, name: string): Policy {
  return rule<{ reservation_id: string }>(tool, name, 'a reservation that you have looked up', (args, calls) => {
    const id = args.reservation_id
    return reservationOf(calls, id) !== undefined || `Look up ${id} first, to see whether this is allowed.`
  })
}
