// Tenants, undos, chats and the like, as earlier releases stored them. A failure here calls for a migration.

import { readdirSync, readFileSync } from 'node:fs'
import { describe, expect, test } from 'vitest'
import { useBelay } from '../support/belay.js'
import { CASES, config, script, tools, untilTakenUp, viewOf } from '../upgrade/features.js'

const FIXTURES = new URL('../fixtures/', import.meta.url)
const formats = readdirSync(FIXTURES).filter((name) => name.startsWith('format-') && name !== 'format-1')

describe.each(formats)('what %s stored', (format) => {
  const read = (file) => readFileSync(new URL(`${format}/${file}`, FIXTURES), 'utf8')
  const belay = useBelay(config, { restore: read('features.sql') })
  const cases = read('features.jsonl').trim().split('\n')

  test.each(cases.map((line) => JSON.parse(line)))('$name opens whole, and goes on', async ({ name, left, view }) => {
    belay.script = script
    for (const tool of Object.values(tools)) tool.reset()
    await untilTakenUp(belay, left.id)
    expect(await viewOf(belay, left.id)).toMatchObject(view)
    await CASES[name].resume(belay, left)
  })
})
