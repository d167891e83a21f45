import assert from 'node:assert/strict'
import { test } from 'node:test'
import { isValid } from '../src/auth/session.js'

const session = { expiresAt: Date.parse('2030-01-01T12:00:00Z') / 1000 }

test('a session is valid until it expires', () => assert.ok(isValid(session, new Date('2030-01-01T11:59:59Z'))))

test('an expired session is refused', () => assert.ok(!isValid(session, new Date('2030-01-01T12:00:01Z'))))
