export const MB = 2 ** 20

export const MAX_FILE_BYTES = 50 * MB
export const MAX_PAGES = 500
export const MAX_CHARACTERS = 5_000_000
/** Of one picture in a page that is to be rendered. A3 at 600 dpi has 70 million. */
export const MAX_PIXELS = 75_000_000
/** What a Word file may unpack to, in all and in its text parts. */
export const MAX_UNPACKED_BYTES = 200 * MB
export const MAX_XML_BYTES = 20 * MB

/** For one job of a parser. Processor time is counted, so that a busy machine does not make a file unreadable. */
export type ParserLimits = { processorMs: number; memoryBytes: number }
export const PARSER_LIMITS: ParserLimits = { processorMs: 30_000, memoryBytes: 1024 * MB }
