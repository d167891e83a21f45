import { readdir, readFile, stat } from 'node:fs/promises'
import { basename, join, relative } from 'node:path'
import { RE2JS } from 're2js'
import { z } from 'zod'
import { messageOf } from '../../core/errors/thrown.js'
import { UNKNOWN_TYPE } from '../../core/values/file-types.js'
import { matchesGlob } from '../../core/values/glob.js'
import { abridge } from '../../core/values/text.js'
import { textOfBytes } from '../documents/kind.js'
import { isGitName } from '../workspace/paths.js'
import { explained, MAX_TEXT_BYTES } from './disk.js'
import { isDocument } from './document-tool.js'
import { type BuiltinContext, type BuiltinTool, builtin, READS_WORKSPACE, ToolFailure, workspaceOf } from './tool.js'

const MAX_LISTED = 500
const MAX_MATCHES = 100
const MAX_LINE_LENGTH = 300

const scope = {
  path: z.string().max(1024).optional().describe('A folder or file in the workspace. Default: the whole workspace'),
  glob: z.string().max(200).optional().describe('Only files whose name or path matches, such as *.test.js'),
}
type Scope = { path?: string | undefined; glob?: string | undefined }
type Found = { path: string; file: string; isLink: boolean }

const listFiles = builtin({
  name: 'list_files',
  description: 'List the files in the workspace, or under one of its folders, with those in subfolders.',
  input: z.object(scope),
  ...READS_WORKSPACE,
  async run(args, context) {
    const files: string[] = []
    for await (const { path } of filesIn(args, context)) {
      if (files.length === MAX_LISTED) return { files, truncated: true }
      files.push(path)
    }
    return { files, truncated: false }
  },
})

const searchFiles = builtin({
  name: 'search_files',
  description:
    "Find the lines that hold some text in the workspace's files. Returns each line with its path and number.",
  input: z.object({
    query: z.string().min(1).max(1000).describe('The text to look for'),
    regex: z.boolean().optional().describe('Read query as a regular expression. Default false'),
    ignoreCase: z.boolean().optional().describe('Default false'),
    ...scope,
  }),
  ...READS_WORKSPACE,
  async run(args, context) {
    const holds = lineTest(args.query, args.regex ?? false, args.ignoreCase ?? false)
    const matches: { path: string; line: number; text: string }[] = []
    // Without this list, a file that was passed over would look like one that does not hold the text.
    const notSearched: string[] = []
    const result = (truncated: boolean): object => ({ matches, truncated, ...(notSearched[0] && { notSearched }) })
    for await (const { path, file, isLink } of filesIn(args, context)) {
      if (isLink) continue
      const bytes = (await stat(file)).size > MAX_TEXT_BYTES ? undefined : await readFile(file)
      if (bytes === undefined || isDocument({ name: path, type: UNKNOWN_TYPE, bytes })) {
        if (notSearched.length < MAX_MATCHES) notSearched.push(path)
        continue
      }
      for (const [index, text] of linesIn(bytes).entries()) {
        if (!holds(text)) continue
        if (matches.length === MAX_MATCHES) return result(true)
        matches.push({ path, line: index + 1, text: abridge(text, MAX_LINE_LENGTH) })
      }
    }
    return result(false)
  },
})

export const searchTools: BuiltinTool[] = [listFiles, searchFiles]

/** A binary file has no lines. Text in an unknown encoding is read as UTF-8, which keeps all of its ASCII. */
function linesIn(bytes: Buffer): string[] {
  const text = textOfBytes(bytes) ?? (bytes.includes(0) ? undefined : bytes.toString())
  return text?.split(/\r?\n/) ?? []
}

function lineTest(query: string, isRegex: boolean, ignoreCase: boolean): (line: string) => boolean {
  const lower = query.toLowerCase()
  if (!isRegex) return ignoreCase ? (line) => line.toLowerCase().includes(lower) : (line) => line.includes(query)
  try {
    // A backtracking engine would let a model's pattern stall the worker.
    const regex = RE2JS.compile(RE2JS.translateRegExp(query), ignoreCase ? RE2JS.CASE_INSENSITIVE : 0)
    return (line) => regex.test(line)
  } catch (error) {
    throw new ToolFailure(`${messageOf(error)}. Look-around and back-references are not supported.`)
  }
}

async function* filesIn({ path, glob }: Scope, context: BuiltinContext): AsyncGenerator<Found> {
  const workspace = workspaceOf(context)
  const start = await workspace.pathToRead(path ?? '.')
  const isFolder = (await explained(path ?? '.', () => stat(start))).isDirectory()
  const globs = glob ? [glob, glob.replaceAll('**/', '')] : ['*']
  for await (const { file, isLink } of isFolder ? walk(start) : [{ file: start, isLink: false }]) {
    context.signal.throwIfAborted()
    const path = relative(workspace.folder, file)
    const names = [path, relative(start, file), basename(file)]
    if (globs.some((pattern) => names.some((name) => matchesGlob(pattern, name)))) yield { path, file, isLink }
  }
}

/** Shallow files come first, so that a list which is cut still shows the layout. Links are never followed. */
async function* walk(start: string): AsyncGenerator<Omit<Found, 'path'>> {
  const folders = [start]
  for (const folder of folders) {
    const entries = await readdir(folder, { withFileTypes: true })
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      if (isGitName(entry.name) || entry.name === 'node_modules') continue
      const file = join(folder, entry.name)
      if (entry.isDirectory()) folders.push(file)
      else if (entry.isFile() || entry.isSymbolicLink()) yield { file, isLink: entry.isSymbolicLink() }
    }
  }
}
