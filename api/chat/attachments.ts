// The files that come with a chat message.

import type { FileContent, FileReference } from '../../core/contract/file.js'
import { ownershipOf, type Principal } from '../../core/people/principal.js'
import { getFile, putFile } from '../../store/files.js'
import type { ApiContext } from '../context.js'
import { fileOf } from '../files/content.js'
import { invalid } from '../http/problems.js'

const MOST_FILES = 20
const DATA_URL = /^data:([^,]{0,200});base64,/
const UPLOADED = /\/v1\/files\/([0-9a-f]{64})$/

/** `url` holds the content, or names one of the sender's uploads. */
export type Attachment = { url: string; name?: string; type?: string }

export function fileUrl({ id }: FileReference): string {
  return `/v1/files/${id}`
}

/** No address is ever fetched. */
async function contentOf({ database }: ApiContext, caller: Principal, file: Attachment): Promise<FileContent> {
  const [prefix, type] = DATA_URL.exec(file.url) ?? []
  if (prefix !== undefined) {
    const bytes = Buffer.from(file.url.slice(prefix.length), 'base64')
    return fileOf(file.name || 'file', file.type || type, bytes)
  }
  const uploaded = await getFile(database, ownershipOf(caller), UPLOADED.exec(file.url)?.[1] ?? '')
  if (uploaded !== undefined) return uploaded
  const remedy = 'send it as a base64 data: URL, or upload it and send /v1/files/<id>'
  throw invalid('invalid_request', [{ path: 'messages', message: 'A file cannot be read', remedy }])
}

export async function storeAttachments(
  context: ApiContext,
  caller: Principal,
  files: Attachment[],
): Promise<FileReference[]> {
  if (files.length > MOST_FILES)
    throw invalid('invalid_request', [{ path: 'messages', message: `A message may have ${MOST_FILES} files at most` }])
  const stored: FileReference[] = []
  for (const file of files)
    stored.push(await putFile(context.database, ownershipOf(caller), await contentOf(context, caller, file)))
  return stored
}
