// Follows a page of the manual as its reader would.
//
// A block whose first line is a comment with a file's name is saved as that file. In a `console` block, each `$` line is
// run, and has to print the lines below it, in their order and among any others. In those, `…` stands for any text, and
// `<name>` for an id, which later lines and commands then use. Spacing and times of day may differ.

import { exec } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { PassThrough } from 'node:stream'
import { stripVTControlCharacters } from 'node:util'
import { expect, vi } from 'vitest'
import { runCommandLine } from '../../cli/program/program.js'
import { put } from './folders.js'

const QUESTION = /^(Decide \[.*\]: )(\w)$/m

/** Gives the page's files as `{ file, text }` and its commands as `{ command, shown }`, in their order. */
export function stepsOf(page) {
  const markdown = readFileSync(new URL(`../../docs/${page}`, import.meta.url), 'utf8')
  return [...markdown.matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, language, text]) => {
    const file = /^(?:\/\/|#) (\S+\.\w+)\n/.exec(text)?.[1]
    if (language !== 'console') return file ? [{ file, text }] : []
    const entries = text.replaceAll('\\\n', '').split(/^\$ /m).slice(1)
    return entries.map((entry) => ({ command: entry.split('\n')[0], shown: entry.slice(entry.indexOf('\n') + 1) }))
  })
}

/** Gives what a command prints, whether or not it fails. */
export function shell(command, options) {
  return new Promise((resolve) => exec(command, options, (_, stdout, stderr) => resolve(stdout + stderr)))
}

/** Runs `belay` in this process, which is much faster. The shell still splits the words and fills in the variables. */
async function belay({ command, shown }, { cwd, env }) {
  const words = await shell(`printf '%s\\0' ${command}`, { cwd, env })
  const [variables, args] = words.split('npx\0belay\0').map((part) => part.split('\0').slice(0, -1))
  const [, question, answer] = QUESTION.exec(shown) ?? []
  const [stdin, stdout] = [0, 1].map(() => Object.assign(new PassThrough(), { isTTY: question !== undefined }))
  let printed = ''
  stdout.setEncoding('utf8').on('data', (text) => {
    printed += text
    if (text.includes(question)) setImmediate(() => stdin.write(`${answer}\r`))
  })
  const own = Object.fromEntries(variables.map((variable) => variable.split('=')))
  await runCommandLine(args, { stdin, stdout, stderr: stdout, cwd, env: { ...env, ...own } })
  await new Promise(setImmediate)
  return printed
}

/** Gives the ids that `printed` has in the place of new names. */
function expectShown({ command, shown }, printed) {
  const tidy = (text) =>
    stripVTControlCharacters(text)
      .replace(/[ \r]+/g, ' ')
      .replace(/^ | $/gm, '')
  const lines = tidy(printed).split('\n')
  const ids = {}
  let next = 0
  for (const line of tidy(shown).split('\n').filter(Boolean)) {
    const pattern = fillIn(line, ids)
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      .replace(/\d\d:\d\d:\d\d/, '[\\d:]+')
      .replace(/<(\w+)>/g, '(?<$1>[\\w-]+)')
      .replaceAll('…', '.*')
    const wanted = new RegExp(`^${pattern}$`)
    next = lines.findIndex((each, index) => index >= next && wanted.test(each)) + 1
    if (next === 0) expect.fail(`${command}\nshould print\n${line}\nbut printed\n${printed}`)
    Object.assign(ids, wanted.exec(lines[next - 1]).groups)
  }
  return ids
}

const fillIn = (text, ids) => text.replace(/<(\w+)>/g, (whole, name) => ids[name] ?? whole)

/** `instead` may run a command its own way, and give what that printed. `edit` changes the text of files and commands. */
export async function followPage(page, { cwd, env, instead = () => undefined, edit = (text) => text }) {
  const ids = {}
  for (const { file, text, command, shown } of stepsOf(page)) {
    if (file) {
      put(cwd, { [file]: edit(text) })
      continue
    }
    const step = { command: edit(fillIn(command, ids)), shown: fillIn(shown, ids) }
    const run = () => (/\bnpx belay /.test(command) ? belay(step, { cwd, env }) : shell(step.command, { cwd, env }))
    const once = async () => expectShown(step, await (instead(step.command) ?? run()))
    // A reader takes longer to ask for the inbox than a run takes to reach its gate.
    Object.assign(ids, await (/ belay approvals /.test(command) ? vi.waitFor(once, { timeout: 60_000 }) : once()))
  }
}
