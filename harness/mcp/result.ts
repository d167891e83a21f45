import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client'
import type { ToolFiles } from '../../core/contract/file.js'
import { UNKNOWN_TYPE } from '../../core/values/file-types.js'
import { asText, canonicalJson, isJsonObject, type Json } from '../../core/values/json.js'
import { quoteLongNumbers } from '../../core/values/read-json.js'
import { DescribedResult } from '../tools/described-result.js'
import { McpFailure } from './errors.js'

type Saver = Pick<ToolFiles, 'put'> | undefined

/** A message's text, before the client parses it. Numbers elsewhere, such as a schema's `maximum`, have to stay numbers. */
export function withExactNumbers(message: string): string {
  return quoteLongNumbers(message, ['result', 'structuredContent'])
}

/** Structured content if there is any, else the text. With images or other binary parts, a list of all the parts. */
export async function valueOfResult(result: CallToolResult, files: Saver): Promise<Json | DescribedResult> {
  const structured = result.structuredContent as Json | undefined
  const blocks = result.content ?? []
  const all = await Promise.all(blocks.map((block) => partOf(block, files)))
  const parts = structured === undefined ? all : all.filter((part) => !repeats(part, structured))
  const whole = structured === undefined ? parts : [...parts, structured]
  if (result.isError) throw new McpFailure(whole.map(asText).join('\n') || 'The tool failed and gave no reason.')
  if (blocks.some(binaryOf)) return whole
  if (structured === undefined) return parts.every((part) => typeof part === 'string') ? parts.join('\n') : parts
  return parts.length === 0 ? structured : new DescribedResult(structured, parts.map(asText).join('\n'))
}

/** Most servers send the structured content, or its only field, once more as text. A model need not read it twice. */
function repeats(part: Json, structured: Json): boolean {
  if (typeof part !== 'string') return false
  const fields = isJsonObject(structured) ? Object.values(structured) : []
  const copies = fields.length === 1 ? [structured, ...fields] : [structured]
  if (copies.includes(part)) return true
  try {
    return copies.map(canonicalJson).includes(canonicalJson(JSON.parse(quoteLongNumbers(part))))
  } catch {
    return false
  }
}

async function partOf(block: ContentBlock, files: Saver): Promise<Json> {
  if (block.type === 'text') return block.text
  if (block.type === 'resource' && 'text' in block.resource) return block.resource.text
  const binary = binaryOf(block)
  if (!binary) return block as Json
  const { type } = binary
  const bytes = Buffer.from(binary.base64, 'base64')
  // The call has happened, so a store that is down must not turn it into a failure.
  const saved = await files?.put({ name: block.type, type, bytes }).catch(() => undefined)
  return saved ?? { type, size: bytes.length }
}

function binaryOf(block: ContentBlock): { type: string; base64: string } | undefined {
  if (block.type === 'image' || block.type === 'audio') return { type: block.mimeType, base64: block.data }
  if (block.type !== 'resource' || !('blob' in block.resource)) return undefined
  return { type: block.resource.mimeType ?? UNKNOWN_TYPE, base64: block.resource.blob }
}
