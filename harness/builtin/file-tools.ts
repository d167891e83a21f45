import { lstat, rmdir, unlink } from 'node:fs/promises'
import { z } from 'zod'
import { errorCode } from '../../core/errors/thrown.js'
import { UNKNOWN_TYPE } from '../../core/values/file-types.js'
import { MAX_FILE_BYTES } from '../documents/limits.js'
import { checkSize, excerpt, explained, MAX_TEXT_BYTES, readBytes, readText, writeBytes } from './disk.js'
import { DOCUMENT_TIMEOUT, isDocument, readableText } from './document-tool.js'
import { type BuiltinTool, builtin, CHANGES_WORKSPACE, READS_WORKSPACE, ToolFailure, workspaceOf } from './tool.js'

export const filePath = z.string().min(1).max(1024).describe('Relative to the workspace, such as src/index.js')
export const lineRange = {
  startLine: z.int().min(1).optional().describe('The first line to return. Default 1'),
  lineCount: z.int().min(1).optional().describe('How many lines to return. Default 500'),
}

const readFile = builtin({
  name: 'read_file',
  description:
    'Read a text, PDF or Word file in the workspace. A long file comes in parts; its last line then says how to read on.',
  input: z.object({ path: filePath, ...lineRange }),
  ...READS_WORKSPACE,
  timeout: DOCUMENT_TIMEOUT,
  async run({ path, startLine, lineCount }, context) {
    const bytes = await readBytes(await workspaceOf(context).pathToRead(path), path, MAX_FILE_BYTES)
    const file = { name: path, type: UNKNOWN_TYPE, bytes }
    if (!isDocument(file)) checkSize(path, bytes.length, MAX_TEXT_BYTES)
    const toSee = 'To see it, call export_file, and then read_document with the id.'
    return excerpt(await readableText(file, toSee, context.signal), startLine, lineCount)
  },
})

const writeFile = builtin({
  name: 'write_file',
  description:
    'Create a text file in the workspace, or replace all of its content. Missing folders are created. ' +
    'To change part of a file, use edit_file.',
  input: z.object({ path: filePath, content: z.string().describe('The whole content of the file') }),
  ...CHANGES_WORKSPACE,
  async run({ path, content }, context) {
    await writeBytes(await workspaceOf(context).pathToWrite(path), path, content)
    return { path, bytes: Buffer.byteLength(content) }
  },
})

const editFile = builtin({
  name: 'edit_file',
  description:
    'Replace a piece of text in a file of the workspace. Read the file first: oldText must match exactly, ' +
    'spaces included, and occur only once.',
  input: z.object({
    path: filePath,
    oldText: z.string().min(1).describe('The text to replace, copied from the file'),
    newText: z.string().describe('What to put in its place'),
    replaceAll: z.boolean().optional().describe('Replace every occurrence. Default false'),
  }),
  ...CHANGES_WORKSPACE,
  async run({ path, oldText, newText, replaceAll }, context) {
    const file = await workspaceOf(context).pathToWrite(path)
    const text = await readText(file, path)
    // Models write "\n" whatever the file has.
    const usesCrlf = text.includes('\r\n') && !/(?<!\r)\n/.test(text)
    const adapt = (piece: string): string => (usesCrlf ? piece.replace(/\r?\n/g, '\r\n') : piece)
    const wanted = adapt(oldText)
    const parts = text.split(wanted)
    const replaced = parts.length - 1
    if (replaced === 0) throw new ToolFailure(`oldText is not in ${path}. Read the file and copy the text exactly.`)
    // Two places may overlap, as `0,0` does in `0,0,0`, and splitting then finds only the first.
    if (!replaceAll && text.indexOf(wanted) !== text.lastIndexOf(wanted)) {
      const count = Math.max(replaced, 2)
      throw new ToolFailure(`oldText occurs ${count} times in ${path}. Add the lines around it, or set replaceAll.`)
    }
    await writeBytes(file, path, parts.join(adapt(newText)))
    return { path, replaced }
  },
})

const deleteFile = builtin({
  name: 'delete_file',
  description: 'Delete one file, or an empty folder, from the workspace.',
  input: z.object({ path: filePath }),
  ...CHANGES_WORKSPACE,
  async run({ path }, context) {
    const file = await workspaceOf(context).pathToWrite(path, { follow: false })
    try {
      await explained(path, async () => ((await lstat(file)).isDirectory() ? rmdir(file) : unlink(file)))
    } catch (error) {
      throw errorCode(error) === 'ENOTEMPTY' ? new ToolFailure(`${path} is a folder that is not empty.`) : error
    }
    return { path, deleted: true }
  },
})

export const fileTools: BuiltinTool[] = [readFile, writeFile, editFile, deleteFile]
