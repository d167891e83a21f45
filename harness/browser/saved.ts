// Sessions in Postgres. They hold cookies and whole pages, so they are encrypted.

import { createCipheriv, createDecipheriv, randomBytes, scrypt } from 'node:crypto'
import { promisify } from 'node:util'
import { gunzip, gzip } from 'node:zlib'
import { NO_LINKS } from '../../core/browser/links.js'
import type { BrowserConfig } from '../../core/contract/browser.js'
import { canonicalJson, own } from '../../core/values/json.js'
import type { Session } from './session.js'

type Row = { version: number; credentials: string[]; sealed: Buffer }

export type SessionStorage = {
  table: {
    names(runId: string): Promise<string[]>
    read(runId: string, name: string): Promise<Row | undefined>
    /** False if another version has been stored meanwhile. */
    write(runId: string, name: string, row: Row): Promise<boolean>
  }
  /** The installation's. */
  secret: string
}

const CIPHER = 'aes-256-gcm'
const [IV_BYTES, TAG_BYTES, KEY_BYTES] = [12, 16, 32]
const deriveKey = promisify<string, string, number, Buffer>(scrypt)

export class SavedSessions {
  private readonly keys = new Map<string, Promise<Buffer>>()

  constructor(
    private readonly storage: SessionStorage,
    private readonly config: BrowserConfig,
  ) {}

  /** The secrets are not in the database, so a copy of it does not give a signed-in session away. */
  private keyFor(credentials: string[]): Promise<Buffer> {
    const secrets = canonicalJson(credentials.map((name) => own(this.config.credentials ?? {}, name)?.secrets ?? null))
    const key = this.keys.get(secrets) ?? deriveKey(secrets, this.storage.secret, KEY_BYTES)
    this.keys.set(secrets, key)
    return key
  }

  names(runId: string): Promise<string[]> {
    return this.storage.table.names(runId)
  }

  /** One that has never been stored is empty, and so is one whose credential has changed since. */
  async read(runId: string, name: string): Promise<Session> {
    const row = await this.storage.table.read(runId, name)
    const empty = { version: row?.version ?? 0, usedBy: name, credentials: [], links: NO_LINKS }
    if (row === undefined) return empty
    const { sealed } = row
    const decipher = createDecipheriv(CIPHER, await this.keyFor(row.credentials), sealed.subarray(0, IV_BYTES))
    decipher.setAAD(Buffer.from(runId + name)).setAuthTag(sealed.subarray(-TAG_BYTES))
    const packed = decipher.update(sealed.subarray(IV_BYTES, -TAG_BYTES))
    try {
      decipher.final()
    } catch {
      return empty
    }
    return JSON.parse((await promisify(gunzip)(packed)).toString())
  }

  /** Stores it as its next version, which it returns. */
  async write(runId: string, name: string, last: Session): Promise<Session> {
    const session = { ...last, version: last.version + 1 }
    const { version, credentials } = session
    const iv = randomBytes(IV_BYTES)
    const cipher = createCipheriv(CIPHER, await this.keyFor(credentials), iv).setAAD(Buffer.from(runId + name))
    const packed = await promisify(gzip)(JSON.stringify(session))
    const sealed = Buffer.concat([iv, cipher.update(packed), cipher.final(), cipher.getAuthTag()])
    if (await this.storage.table.write(runId, name, { version, credentials, sealed })) return session
    throw new Error('Another call has used the browser session meanwhile.')
  }
}
