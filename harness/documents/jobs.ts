// What a worker and its parsers send each other.

import type { DocumentPage } from '../../core/contract/file.js'
import type { UnreadableReason } from './unreadable.js'

/** With `page` it asks for that page as a JPEG, and without for the text of all. */
export type Job = { kind: 'pdf' | 'word'; bytes: Uint8Array; page?: number }
export type Answer = { pages: DocumentPage[] } | { image: Uint8Array } | { reason: UnreadableReason; problem: string }

export interface Format {
  read(bytes: Uint8Array): Promise<DocumentPage[]>
  render(bytes: Uint8Array, page: number): Promise<Uint8Array>
}
