export type UnreadableReason =
  'empty' | 'encrypted' | 'broken' | 'too_large' | 'unsupported' | 'no_such_page' | 'scanned'

/** The fault lies with the file, so another try would fail in the same way. */
export class UnreadableFile extends Error {
  override readonly name = 'UnreadableFile'
  readonly retryable = false

  /** `problem` is the rest of a sentence that starts with the file's name. */
  constructor(
    readonly reason: UnreadableReason,
    readonly problem: string,
    fileName = 'The file',
  ) {
    super(`${fileName} ${problem}`)
  }
}

export function noSuchPage(page: number, count: number, fileName?: string): UnreadableFile {
  return new UnreadableFile('no_such_page', `has no page ${page}. Its last page is ${count}.`, fileName)
}
