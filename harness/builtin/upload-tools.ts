import { basename } from 'node:path'
import { z } from 'zod'
import { MAX_FILE_BYTES } from '../documents/limits.js'
import { excerpt, readBytes, writeBytes } from './disk.js'
import { DOCUMENT_TIMEOUT, fileId, readableText } from './document-tool.js'
import { filePath, lineRange } from './file-tools.js'
import { type BuiltinTool, builtin, CHANGES_WORKSPACE, workspaceOf } from './tool.js'

export const uploadTools: BuiltinTool[] = [
  builtin({
    name: 'read_upload',
    description: 'Read an uploaded text, PDF or Word file by its id. A long file comes in parts.',
    input: z.object({ id: fileId, ...lineRange }),
    risk: 'read',
    usesWorkspace: false,
    timeout: DOCUMENT_TIMEOUT,
    async run({ id, startLine, lineCount }, { files, signal }) {
      const text = await readableText(await files.get(id), 'To see it, call read_document.', signal)
      return excerpt(text, startLine, lineCount)
    },
  }),
  builtin({
    name: 'import_file',
    description: 'Copy an uploaded file, by its id, into the workspace.',
    input: z.object({
      id: fileId,
      path: filePath.optional().describe("Where to put it. Default: the file's own name"),
    }),
    ...CHANGES_WORKSPACE,
    async run(args, context) {
      const { name, bytes } = await context.files.get(args.id)
      const path = args.path ?? basename(name)
      await writeBytes(await workspaceOf(context).pathToWrite(path), path, bytes)
      return { path, bytes: bytes.length }
    },
  }),
  builtin({
    name: 'export_file',
    description: 'Save a file of the workspace so that the user can download it. Returns its id.',
    input: z.object({ path: filePath }),
    // It stores a copy under the content's hash and changes nothing that exists.
    risk: 'read',
    usesWorkspace: true,
    async run({ path }, context) {
      const bytes = await readBytes(await workspaceOf(context).pathToRead(path), path, MAX_FILE_BYTES)
      return context.files.put({ name: basename(path), bytes, keep: true })
    },
  }),
]
