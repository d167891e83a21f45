import { z } from 'zod'

export const FileReference = z
  .object({
    id: z.string().describe('The SHA-256 of the content.'),
    name: z.string(),
    type: z.string(),
    size: z.number().int(),
  })
  .meta({ id: 'File' })
export type FileReference = z.infer<typeof FileReference>
export type FileContent = { name: string; type: string; bytes: Uint8Array }

/** `scanned` says that the page is a picture of its content, so that `text` may hold little or none of it. */
export type DocumentPage = { text: string; scanned: boolean }

/** A file's id, or the reference that an upload or a tool gave. */
export type FileId = string | { id: string }

export type NewFile = {
  name: string
  /** A media type. By default it follows from the content, or else from the name. */
  type?: string
  /** The file stays when the run is deleted, as an upload does. */
  keep?: boolean
} & ({ bytes: Uint8Array } | { text: string })

/** The files of a run's owner. An error that another try would repeat has `retryable: false`. */
export interface ToolFiles {
  /** Throws if the owner has no such file. */
  get(file: FileId): Promise<FileContent>
  /** Return the reference, or put it anywhere in the result, to pass the file on. */
  put(file: NewFile): Promise<FileReference>
  /** The pages of a PDF or Word file. A text file is one page, and an image is one scanned page. */
  pages(file: FileId): Promise<DocumentPage[]>
  /** The text of all pages. It throws if one is a scan, since the text would then not be all that the file says. */
  text(file: FileId): Promise<string>
}
