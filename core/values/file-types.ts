// What a file is, going by its content. Whoever sent it may have given it any name and type.

export const UNKNOWN_TYPE = 'application/octet-stream'
export const PDF_TYPE = 'application/pdf'
export const WORD_TYPE = 'application/vnd.openxmlformats-officedocument.wordprocessingml.document'

/** By their first bytes in hex. The images are those that models take. */
const SIGNATURES = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^474946383[79]61/,
  'image/webp': /^52494646.{8}57454250/,
}
/** Some web applications send a byte order mark or blank lines before a PDF. */
const PDF_START = /^(\xef\xbb\xbf)?[\s\0]*%PDF-\d/
const WORD_PART = /word\/document\d*\.xml/
/** A zip file lists its parts at its end. */
const ZIP_LISTING_BYTES = 2 ** 18

const latin1 = (bytes: Uint8Array): string => new TextDecoder('latin1').decode(bytes)

/** The type in a `content-type` header. */
export function mediaType(header = ''): string {
  const type = /^\s*([\w.+-]{1,100}\/[\w.+-]{1,100})\s*(;|$)/.exec(header)?.[1]?.toLowerCase()
  // curl names this type when it is told none.
  return type === undefined || type === 'application/x-www-form-urlencoded' ? UNKNOWN_TYPE : type
}

/** The media type of an image, a PDF or a Word file. */
export function recognisedType(bytes: Uint8Array): string | undefined {
  const hex = Array.from(bytes.subarray(0, 12), (byte) => byte.toString(16).padStart(2, '0')).join('')
  const [image] = Object.entries(SIGNATURES).find(([, signature]) => signature.test(hex)) ?? []
  if (image !== undefined) return image
  if (PDF_START.test(latin1(bytes.subarray(0, 1024)))) return PDF_TYPE
  if (!hex.startsWith('504b0304')) return undefined
  const end = latin1(bytes.subarray(-ZIP_LISTING_BYTES))
  // An archive that merely holds a Word file shows the parts' names too, but before its own listing begins.
  const listing = end
    .slice(end.lastIndexOf('PK\x03\x04') + 1)
    .split('PK\x05\x06')
    .at(-2)
  return WORD_PART.test(listing ?? '') ? WORD_TYPE : undefined
}
