import assert from 'node:assert/strict'
import { readFileSync } from 'node:fs'
import { test } from 'node:test'
import { FREE_SHIPPING_FROM_CENTS } from '../src/shipping.js'

test('the docs say from what amount shipping is free', () => {
  const page = readFileSync('docs/shipping.md', 'utf8')
  assert.equal(Number(/orders of \$(\d+)/.exec(page)?.[1]) * 100, FREE_SHIPPING_FROM_CENTS)
})

test('shipping is free from $50', () => assert.equal(FREE_SHIPPING_FROM_CENTS, 5000))
