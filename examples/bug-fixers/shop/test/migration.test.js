import assert from 'node:assert/strict'
import { test } from 'node:test'
import { up } from '../migrations/001-prices-in-cents.js'

test('no price loses a cent', () => {
  assert.deepEqual(up([{ id: 1, price: 19.99 }]), [{ id: 1, priceCents: 1999 }])
})
