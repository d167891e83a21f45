#!/usr/bin/env node
import { compileIfStale, installMissingDependencies, isCheckout, requireSupportedNode } from '../scripts/bootstrap.js'

requireSupportedNode()
if (isCheckout) {
  await installMissingDependencies({ development: false })
  await compileIfStale()
  await import('../.build/cli/main.js')
} else {
  await import('../dist/cli/main.js')
}
