/**
 * Text as it is compared in a search. Postgres's idea of case depends on its locale, and its text holds neither NUL
 * nor half a surrogate pair. Going through upper case makes ß meet SS, and a final sigma is the same letter as any other.
 */
export function fold(text: string): string {
  const lower = text.toUpperCase().toLowerCase().normalize().replaceAll('ς', 'σ')
  return lower.replaceAll('\0', '\u2400').replace(/\p{Cs}/gu, '\uFFFD')
}
