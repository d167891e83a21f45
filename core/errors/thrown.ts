// Readers for whatever was thrown. None of them throws.

/** Only a `cause` that is made anew each time it is read goes on for longer. */
const MAX_FOLLOWED = 100_000
/** Of a longer chain, this many messages are shown from each end. The last ones say what really happened. */
const SHOWN_AT_EACH_END = 8
const OBJECT_LEVELS_SHOWN = 4
const FIELDS_SHOWN = 30
/** HTTP clients hang the whole request on what they throw, with credentials that the config may not know of. */
const PRIVATE_FIELD = /auth|cookie|credential|passw|secret|token$|key$|^(headers|config|options|request|req|_.*)$/i

export function fieldOf(thrown: unknown, name: string): unknown {
  try {
    return typeof thrown === 'object' && thrown !== null ? Reflect.get(thrown, name) : undefined
  } catch {
    return undefined
  }
}

export function errorCode(error: unknown): string | undefined {
  const code = fieldOf(error, 'code')
  return typeof code === 'string' ? code : undefined
}

/** Clients such as fetch keep what really happened in `cause`. */
export function causeOf(error: unknown): unknown {
  return fieldOf(error, 'cause') || error
}

/** The error, its cause, that one's cause and so on, each once. */
export function causeChain(error: unknown): unknown[] {
  return reachable(error, (each) => [fieldOf(each, 'cause')])
}

/**
 * The message, followed by those of its causes and of an AggregateError's members, such as "fetch failed: connect
 * ECONNREFUSED 127.0.0.1:80". No message is cut short here, since half a secret could no longer be found and hidden.
 */
export function messageOf(error: unknown): string {
  const [, ...causes] = reachable(error, (each) => [...membersOf(each), fieldOf(each, 'cause')])
  const own = ownMessage(error)
  // An error that quotes one of its causes has told the story up to there.
  const quoted = causeChain(error).findLast((each) => ownMessage(each) !== '' && own.includes(ownMessage(each)))
  const untold = causes.slice(causes.indexOf(quoted) + 1).filter((cause) => !own.includes(ownMessage(cause) || '\0'))
  const messages = [...new Set([own, ...untold.map(messageWithCode)])].filter((message) => message !== '')
  const leftOut = messages.length - 2 * SHOWN_AT_EACH_END
  if (leftOut > 1) messages.splice(SHOWN_AT_EACH_END, leftOut, `(${leftOut} more)`)
  const sentence = messages.reduce(followedBy, '')
  return sentence || errorCode(error) || textOf(fieldOf(error, 'name')) || 'an error without a message'
}

function followedBy(text: string, cause: string): string {
  return text === '' ? cause : `${text}${/[.!?]$/.test(text) ? ' Cause: ' : ': '}${cause}`
}

function reachable(error: unknown, next: (thrown: unknown) => unknown[]): unknown[] {
  // A set's loop also visits what is added meanwhile, and ends on a cycle.
  const found = new Set([error])
  for (const each of found) {
    if (found.size >= MAX_FOLLOWED) break
    for (const inner of next(each)) if (inner !== undefined && inner !== null) found.add(inner)
  }
  return [...found]
}

function membersOf(thrown: unknown): unknown[] {
  const errors = fieldOf(thrown, 'errors')
  return fieldOf(thrown, 'name') === 'AggregateError' && Array.isArray(errors) ? errors : []
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : ''
}

function ownMessage(thrown: unknown): string {
  if (typeof thrown === 'string') return thrown
  const message = fieldOf(thrown, 'message')
  if (typeof message === 'string') return message
  try {
    return sketch(message ?? thrown, OBJECT_LEVELS_SHOWN)
  } catch {
    return 'an object that cannot be read'
  }
}

function messageWithCode(cause: unknown): string {
  const [message, code = ''] = [ownMessage(cause), errorCode(cause)]
  if (message === '') return membersOf(cause).length > 0 ? '' : code
  return message.includes(code) ? message : `${message} (${code})`
}

/** Something that is no error, written much as JSON would write it. */
function sketch(value: unknown, levels: number): string {
  if (typeof value === 'function') return 'a function'
  if (typeof value !== 'object' || value === null)
    return typeof value === 'string' ? JSON.stringify(value) : String(value)
  if (value instanceof Error || value instanceof Date) return JSON.stringify(String(value))
  if (levels === 0 || ArrayBuffer.isView(value)) return '…'
  // A fetch Response that is thrown has no fields of its own.
  const keys = new Set([...['status', 'statusText'].filter((key) => key in value), ...Object.keys(value)])
  const shown = [...keys].filter((key) => key !== 'cause' && !PRIVATE_FIELD.test(key))
  const parts = shown.slice(0, FIELDS_SHOWN).map((key) => {
    const part = sketch(fieldOf(value, key), levels - 1)
    return Array.isArray(value) ? part : `${JSON.stringify(key)}:${part}`
  })
  if (shown.length > FIELDS_SHOWN) parts.push('…')
  return Array.isArray(value) ? `[${parts.join(',')}]` : `{${parts.join(',')}}`
}

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']

/** Whether the error proves that a request was not sent. */
export function neverConnected(error: unknown): boolean {
  return causeChain(error).some(
    (each) => fieldOf(each, 'syscall') === 'connect' || NEVER_CONNECTED.includes(errorCode(each) ?? ''),
  )
}
