// The folder through which test processes and the keeper of their servers find each other.

import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { identify, isRunning, readIdentity } from '../../cli/stack/identity.js'
import type { TestServers } from '../../config/test-settings.js'

/** A process signs up and then looks for servers. The keeper withdraws them and then looks for users. So none is missed. */
export class ServerRegistry {
  readonly folder: string
  private readonly users: string
  private readonly notice: string

  constructor(cache: string) {
    // Machines may share a home folder, and cannot see each other's processes.
    this.folder = join(cache, 'testing', hostname())
    this.users = join(this.folder, 'users')
    this.notice = join(this.folder, 'servers.json')
    mkdirSync(this.users, { recursive: true })
  }

  /** Keeps the servers running for as long as that process lives. */
  signUp(pid: number): void {
    const identity = identify(pid)
    if (identity) this.write(join(this.users, String(pid)), identity)
  }

  hasUsers(): boolean {
    const files = readdirSync(this.users).map((name) => join(this.users, name))
    const gone = files.filter((file) => {
      const identity = readIdentity(file)
      return identity === undefined || !isRunning(identity)
    })
    for (const file of gone) rmSync(file, { force: true })
    return gone.length < files.length
  }

  announce(servers: TestServers): void {
    this.write(this.notice, { ...identify(process.pid), servers })
  }

  withdraw(): void {
    rmSync(this.notice, { force: true })
  }

  /** Undefined unless their keeper is alive. */
  servers(): TestServers | undefined {
    try {
      const { servers, ...keeper } = JSON.parse(readFileSync(this.notice, 'utf8'))
      return isRunning(keeper) ? servers : undefined
    } catch {
      return undefined
    }
  }

  private write(file: string, content: object): void {
    const draft = join(this.folder, `draft-${crypto.randomUUID()}`)
    writeFileSync(draft, JSON.stringify(content), { mode: 0o600 })
    renameSync(draft, file)
  }
}
