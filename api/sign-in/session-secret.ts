// The secret in a session's cookie, and all that follows from it. The database holds nothing that leads back to it.

import { hkdfSync, randomBytes, timingSafeEqual } from 'node:crypto'
import { CompactEncrypt, compactDecrypt } from 'jose'

export class SessionSecret {
  readonly #value: string

  constructor(value: string = randomBytes(32).toString('base64url')) {
    this.#value = value
  }

  get value(): string {
    return this.#value
  }

  get idHash(): string {
    return this.derive('id').toString('hex')
  }

  get csrfToken(): string {
    return this.derive('csrf').toString('hex')
  }

  hasCsrfToken(given: unknown): boolean {
    if (typeof given !== 'string' || !/^[0-9a-f]{64}$/.test(given)) return false
    return timingSafeEqual(Buffer.from(given, 'hex'), this.derive('csrf'))
  }

  seal(content: object): Promise<string> {
    return new CompactEncrypt(Buffer.from(JSON.stringify(content)))
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM' })
      .encrypt(this.derive('seal'))
  }

  async open<Content>(sealed: string): Promise<Content> {
    const { plaintext } = await compactDecrypt(sealed, this.derive('seal'), { keyManagementAlgorithms: ['dir'] })
    return JSON.parse(Buffer.from(plaintext).toString())
  }

  private derive(purpose: string): Buffer {
    return Buffer.from(hkdfSync('sha256', this.#value, 'belay session', purpose, 32))
  }
}
