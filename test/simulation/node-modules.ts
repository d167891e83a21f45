// Stands in for `node:timers/promises`, `node:crypto` and `node:async_hooks`.

import { current } from './clock.js'

export { createHash, createHmac, subtle, timingSafeEqual } from 'node:crypto'

export const setTimeout = (ms) => new Promise((resolve) => current.clock.after(ms, resolve))
export const setImmediate = async () => {}

/** Runs are numbered, so a run has the same id in a disturbed history as in the undisturbed one. */
export const randomUUID = () => `run-${++current.clock.ids}`

/** The clock knows whose turn it is, and the real hooks would slow every promise down. */
export const AsyncResource = { bind: (callback) => callback }
export class AsyncLocalStorage {
  run = (_, work) => work()
}
