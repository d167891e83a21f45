// A short round of the chaos test, which only `npm run test:long` runs.

import { expect, test } from 'vitest'
import { runChaos } from '../chaos/chaos.js'

test.runIf(process.platform === 'linux')(
  'the guarantees hold through one of each kind of fault',
  { timeout: 600_000 },
  async () => {
    const { violations, effects, effectsAcrossDeploys, forks, bookings } = await runChaos({
      runs: 6,
      bookings: 4,
      atOnce: 4,
      seed: 1,
      report: console.info,
    })
    expect(Object.entries(violations).filter(([, count]) => count !== 0)).toEqual([])
    expect(effects).toBeGreaterThanOrEqual(24)
    expect(effectsAcrossDeploys).toBeGreaterThanOrEqual(1)
    expect(forks).toBeGreaterThanOrEqual(2)
    expect(bookings.retried).toBeGreaterThanOrEqual(2)
    expect(bookings.undone).toBeGreaterThanOrEqual(4)
    expect(bookings.beforeAPerson).toBeGreaterThanOrEqual(1)
  },
)
