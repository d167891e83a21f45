// What a step does, the same on every system.

import { randomBytes } from 'node:crypto'
import { setTimeout as delay } from 'node:timers/promises'
import { wallClock } from './figures.js'

/** Random, so that no store can compress it or keep it once for all. */
export const noise = (bytes) => randomBytes(bytes).toString('base64').slice(0, bytes)

export async function step({ ms = 0, bytes = 1000 } = {}) {
  if (ms > 0) await delay(ms)
  return noise(bytes)
}

/** The effect behind a gate. It tells when it started. */
export const act = async () => wallClock()
