// Test files share their processes, and so the libraries that those have loaded. Each puts back what it has replaced,
// even at its top level, and the next gets Belay's own modules and these helpers afresh.
import { afterAll, vi } from 'vitest'

afterAll(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
  vi.useRealTimers()
  vi.resetModules()
})
