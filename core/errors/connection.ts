import { causeChain, errorCode, fieldOf } from './thrown.js'

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']

/** Whether the error proves that a request was not sent. */
export function neverConnected(error: unknown): boolean {
  return causeChain(error).some(
    (each) => fieldOf(each, 'syscall') === 'connect' || NEVER_CONNECTED.includes(errorCode(each) ?? ''),
  )
}
