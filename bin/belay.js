#!/usr/bin/env node
import { installMissingDependencies, isCheckout, requireSupportedNode } from '../scripts/bootstrap.js'

requireSupportedNode()
if (isCheckout) {
  await installMissingDependencies({ development: false })
  // In this process rather than a child, so that a signal to this pid reaches Belay itself.
  const { register } = await import('tsx/esm/api')
  register()
  await import('../src/cli/main.ts')
} else {
  await import('../dist/cli/main.js')
}
