import { expect, test } from 'vitest'
import { readTestSettings } from '../../config/test-settings.js'

test('the test kit takes no server, model or key from the environment', () => {
  const own = {
    DATABASE_URL: 'postgres://own/own',
    TEMPORAL_ADDRESS: 'own:7233',
    TEMPORAL_API_KEY: 'own',
    OPENAI_API_KEY: 'own',
    OPENAI_BASE_URL: 'http://own',
    ANTHROPIC_API_KEY: 'own',
    BELAY_MODEL: 'own',
    BELAY_URL: 'http://own',
    BELAY_HOME: '/own',
    OTEL_EXPORTER_OTLP_ENDPOINT: 'http://own',
  }
  const { settings, given, record } = readTestSettings(own)
  expect(settings).toEqual(readTestSettings({}).settings)
  expect([given, record]).toEqual([undefined, false])
})

test('running servers are given together', () => {
  expect(() => readTestSettings({ BELAY_TEST_TEMPORAL_ADDRESS: 'a:1' })).toThrow('Set both')
})
