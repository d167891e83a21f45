// The handles of long results differ from run to run. Whatever depends on one is not found again in a recording.

import { CALL_ID_LENGTH } from '../models/call-id.js'

const HANDLE = new RegExp(`"handle":"[A-Za-z0-9]{${CALL_ID_LENGTH}}(?=(-\\d+)?","offset")`, 'g')

/** Stands in for every handle where tokens are counted. No mix of letters and digits is estimated higher. */
export const COSTLIEST_HANDLE = ''.padEnd(CALL_ID_LENGTH, 'a1')

export function withoutHandles(text: string, standIn: string = '…'): string {
  return text.replace(HANDLE, `"handle":"${standIn}`)
}

/** A result's handle is the id of its call. That of a file in it adds the file's place. */
export function fileHandle(callId: string, index: number): string {
  return `${callId}-${index}`
}

export function readHandle(handle: string): { callId: string; file?: number } | undefined {
  const [, callId, file] = /^(\w+)(?:-(\d+))?$/.exec(handle) ?? []
  return callId === undefined ? undefined : { callId, file: file === undefined ? undefined : Number(file) }
}
