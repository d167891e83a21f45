// The address of `belay dev`, which takes whichever port is free, and how other commands find it.

import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { SetupError } from '../../config/error.js'
import type { Settings } from '../../config/settings.js'
import { messageOf } from '../../core/errors/thrown.js'
import { identify, isRunning, readIdentity } from './identity.js'
import { freePort, localUrl, tryPort } from './ports.js'

/** Settled before anything starts, because the Temporal UI is told it and a restarted API has to keep it. */
export async function chooseApiAddress({
  host,
  port,
  portConfigured,
}: Settings): Promise<{ port: number; url: string }> {
  const chosen = await (portConfigured ? tryPort(port, host) : freePort(port, host)).catch((cause: unknown) => {
    throw new SetupError(`The API cannot listen there: ${messageOf(cause)}. Check BELAY_HOST and BELAY_PORT.`, {
      cause,
    })
  })
  if (chosen === undefined) {
    throw new SetupError(`BELAY_PORT is ${port}, which is taken. Choose another, or unset it to let Belay choose.`)
  }
  return { port: chosen, url: localUrl(host, chosen) }
}

const fileIn = (home: string): string => join(home, 'run', 'dev.json')

/** Writes the address into the data folder, and gives the function that removes it again. */
export function announceDevUrl(home: string, url: string): () => void {
  writeFileSync(fileIn(home), JSON.stringify({ ...identify(process.pid), url }))
  return () => rmSync(fileIn(home), { force: true })
}

/** A killed `belay dev` leaves its file behind, and another program may have the port by now. */
export function findDevUrl(home: string): string | undefined {
  const owner = readIdentity(fileIn(home))
  if (owner === undefined || !isRunning(owner)) return undefined
  const { url }: { url?: unknown } = JSON.parse(readFileSync(fileIn(home), 'utf8'))
  return typeof url === 'string' ? url : undefined
}
