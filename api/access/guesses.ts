// Limits wrong keys and tokens by address.
//
// An address that is over the limit is refused a right key as well, or the answer would still tell right from wrong.
// The exception is a key that has been used from there before, so that a neighbour cannot lock it out.

import ipaddr from 'ipaddr.js'
import { Latest } from '../../core/collections/caches.js'
import type { Sql } from '../../store/database.js'
import { listKeysUsedFrom, MOST_NETWORKS_PER_KEY, noteKeyNetwork } from '../../store/key-networks.js'
import { TokenBucket } from '../http/limits.js'

const MOST_NETWORKS = 10_000
const NOTE_EVERY_MS = 3600_000
const READ_EVERY_MS = 10_000

type Guesser = { bucket: TokenBucket; keysInUse?: { names: Promise<string[]>; readAt: number } }

/** One IPv6 customer has a whole /64. Some proxies add the port. */
export function networkOf(ip: string | undefined): string {
  const bare = (ip ?? '').replace(/^([\d.]+):\d+$|^\[(.*)\](:\d+)?$/, '$1$2')
  if (!ipaddr.isValid(bare)) return 'unknown'
  const address = ipaddr.process(bare)
  return address instanceof ipaddr.IPv6 ? address.parts.slice(0, 4).join(':') : address.toString()
}

/** Its methods say how many seconds the address has to wait, or 0. */
export class Guesses {
  private readonly guessers: Latest<Guesser> = new Latest(MOST_NETWORKS)
  /** When each network was last noted. For each key by itself, so that the holder of one cannot crowd out another. */
  private readonly noted: Map<string, Latest<number>> = new Map()

  constructor(
    private readonly sql: Sql,
    private readonly perMinute: number,
  ) {}

  async wrong(network: string): Promise<number> {
    const guesser = this.guessers.set(
      network,
      this.guessers.get(network) ?? { bucket: new TokenBucket(this.perMinute) },
    )
    const seconds = guesser.bucket.take()
    // As for a right key, so that neither answer takes longer.
    if (seconds > 0) await this.keysInUse(network, guesser)
    return seconds
  }

  async right(network: string, keyName: string): Promise<number> {
    const noted = this.noted.get(keyName) ?? new Latest<number>(MOST_NETWORKS_PER_KEY)
    this.noted.set(keyName, noted)
    if (performance.now() - (noted.get(network) ?? -Infinity) < NOTE_EVERY_MS) return 0
    const guesser = this.guessers.get(network)
    const seconds = guesser?.bucket.wait() ?? 0
    if (guesser !== undefined && seconds > 0 && !(await this.keysInUse(network, guesser)).includes(keyName))
      return seconds
    noted.set(network, performance.now())
    // The request itself does not depend on the note, which is made again in an hour.
    await noteKeyNetwork(this.sql, keyName, network).catch(() => {})
    return 0
  }

  private keysInUse(network: string, guesser: Guesser): Promise<string[]> {
    if (guesser.keysInUse === undefined || performance.now() - guesser.keysInUse.readAt > READ_EVERY_MS)
      guesser.keysInUse = { names: listKeysUsedFrom(this.sql, network), readAt: performance.now() }
    return guesser.keysInUse.names
  }
}
