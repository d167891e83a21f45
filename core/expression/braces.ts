// Where an expression starts and ends inside a text.

export const OPEN = '${{'
export const CLOSE = '}}'

/** The first `}}` outside the expression's own strings and map literals, or -1. */
export function findClose(text: string, start: number): number {
  let depth = 0
  let inComment = false
  for (let at = start; at < text.length; at++) {
    const character = text[at]
    if (depth === 0 && text.startsWith(CLOSE, at)) return at
    if (inComment) inComment = character !== '\n'
    else if (text.startsWith('//', at)) inComment = true
    else if (character === '{') depth++
    else if (character === '}') depth = Math.max(0, depth - 1)
    else if (character === '"' || character === "'") at = endOfString(text, at, character)
  }
  return -1
}

function endOfString(text: string, start: number, quote: string): number {
  const delimiter = text.startsWith(quote.repeat(3), start) ? quote.repeat(3) : quote
  let at = start + delimiter.length
  while (at < text.length && !text.startsWith(delimiter, at)) at += text[at] === '\\' ? 2 : 1
  return at + delimiter.length - 1
}
