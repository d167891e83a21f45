// The entry for `import`. Vitest gives a test five seconds, and an import all the time that it takes, so the slow
// work is done here. `require` cannot wait, and gets index.ts.

import { readTestSettings } from '../config/test-settings.js'
import { testBundle } from './bundle.js'
import { prepareServers } from './installation.js'

export * from './index.js'

try {
  const test = readTestSettings()
  if (test.underVitest) await Promise.all([prepareServers(test), testBundle(test.settings.cache)])
} catch {
  // testBelay() meets the same error, and throws it in the test that it concerns.
}
