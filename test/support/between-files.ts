// Test files share processes. Each puts back what it has replaced, even at its top level, and the next gets these
// helpers afresh, as some of them add hooks when they are imported.
import { afterAll, vi } from 'vitest'

afterAll(() => {
  vi.unstubAllEnvs()
  vi.restoreAllMocks()
  vi.resetModules()
})
