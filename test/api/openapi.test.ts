import { beforeAll, expect, test } from 'vitest'
import { buildApp } from '../../api/app.js'
import { openBackground } from '../../api/background.js'
import { resolveConfig } from '../../config/load.js'
import { createLogger } from '../../config/log.js'
import { readSettings } from '../../config/settings.js'

let paths: object

// No route is called, so the app needs no database and no Temporal.
beforeAll(async () => {
  const settings = readSettings({ BELAY_LOG_LEVEL: 'silent' })
  const context = { settings, config: resolveConfig({}, settings), log: createLogger(settings, 'api', String) }
  const app = await buildApp(context, openBackground(context), { rows: async () => [] })
  await app.ready()
  paths = app.swagger().paths
  await app.close()
})

test('every operation says that it may answer with a problem', () => {
  const lacking = Object.entries(paths).filter(([, operations]) =>
    Object.values(operations).some(({ responses }) => !responses.default?.content['application/problem+json']),
  )
  expect(lacking.map(([path]) => path)).toEqual([])
})

test("each format of a run's events has its content type", () => {
  const { content } = paths['/v1/runs/{id}/events'].get.responses[200]
  expect(Object.keys(content)).toEqual(['application/json', 'application/x-ndjson', 'text/event-stream'])
})
