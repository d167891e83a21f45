import { once } from 'node:events'
import { type AddressInfo, createServer } from 'node:net'

export const LOOPBACK = '127.0.0.1'
const NEIGHBOURS = 20

/** The port that a server would get by asking for `port`, or undefined if it is taken. */
export async function tryPort(port: number, host: string = LOOPBACK): Promise<number | undefined> {
  const server = createServer().listen(port, host)
  try {
    await once(server, 'listening')
  } catch (error) {
    if (port !== 0 && error instanceof Error && 'code' in error && error.code === 'EADDRINUSE') return undefined
    throw error
  }
  const bound = (server.address() as AddressInfo).port
  await once(server.close(), 'close')
  return bound
}

/** `preferred`, else one just above it, else any. 0 prefers none. */
export async function freePort(preferred: number, host: string = LOOPBACK): Promise<number> {
  for (let port = preferred; port < preferred + NEIGHBOURS; port++) {
    const free = await tryPort(port, host)
    if (free !== undefined) return free
  }
  return freePort(0, host)
}
