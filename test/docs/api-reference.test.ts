import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { API_PAGE, withApiReference } from '../../scripts/api-reference.js'

const page = readFileSync(API_PAGE, 'utf8')

test('docs/api.md is what npm run docs:api writes', async () => {
  expect(page).toBe(await withApiReference(page))
})

test('every link within docs/api.md has one heading', () => {
  const headings = [...page.matchAll(/^#+ (.+)/gm)].map(([, title]) => title.toLowerCase())
  const targets = new Set([...page.matchAll(/\]\(#(.+?)\)/g)].map(([, target]) => target))
  expect(targets).toContain('run')
  expect([...targets].filter((target) => headings.filter((title) => title === target).length !== 1)).toEqual([])
})
