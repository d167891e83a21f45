import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { GraphClient } from '../../sdk/graph-client.js'
import { BelayClient } from '../../sdk/index.js'
import { RunClient } from '../../sdk/run-client.js'
import { runCommand } from '../cli/command-line.js'
import { temporaryFolder } from '../support/folders.js'

const read = (name) => readFileSync(new URL(`../../docs/${name}`, import.meta.url), 'utf8')
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, match]) => match)

test('docs/cli.md names every command, and only flags that exist', async () => {
  const cwd = temporaryFolder()
  const help = async (...args) => (await runCommand([...args, '--help'], { cwd })).stdout
  const commands = found(await help(), /^ {2}([a-z][a-z-]*) /gm).filter((name) => name !== 'help')
  const page = read('cli.md')
  const listed = found(page, /^\| (`[a-z].*?) \|/gm).flatMap((cell) => found(cell, /`([a-z][a-z-]*)/g))
  expect(listed.sort()).toEqual(commands.sort())

  const flags = found((await Promise.all(commands.map((name) => help(name)))).join('\n'), /(--[a-z][a-z-]*)/g)
  expect(found(page, /[ `](--[a-z][a-z-]*)/g).filter((flag) => !flags.includes(flag))).toEqual([])
})

test("docs/sdk.md lists the client's methods", () => {
  const hidden = ['constructor', 'get', 'post', 'delete', 'change', 'decideLesson', 'retryPages']
  const methods = [BelayClient, RunClient, GraphClient].flatMap(({ prototype }) =>
    Object.getOwnPropertyNames(prototype),
  )
  const listed = found(/\| Graphs .*?\n\n/s.exec(read('sdk.md'))[0], /`(\w+)`/g)
  expect(listed.sort()).toEqual(methods.filter((name) => !hidden.includes(name)).sort())
})

test('the README leads to every page, and no link in the manual is broken', () => {
  const pages = readdirSync('docs', { recursive: true }).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : []))
  const prose = (page) => readFileSync(page, 'utf8').replace(/^```.*?^```/gms, '')
  const linksOf = (page) => found(prose(page).replace(/`[^`\n]*`/g, ''), /\]\((?!https?:)([^)]+)\)/g)
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-')
  const leadsSomewhere = (page, link) => {
    const [path, anchor] = link.split('#')
    const target = path ? join(dirname(page), path) : page
    return (
      existsSync(target) &&
      (!anchor ||
        found(prose(target), /^#+ (.*)/gm)
          .map(anchorOf)
          .includes(anchor))
    )
  }
  expect(pages.filter((page) => !linksOf('README.md').includes(page))).toEqual([])
  const broken = (page) => linksOf(page).flatMap((link) => (leadsSomewhere(page, link) ? [] : `${page}: ${link}`))
  expect(['README.md', 'CHANGELOG.md', ...pages].flatMap(broken)).toEqual([])
})
