// Behind a pooler in transaction mode, each transaction may run in another session, which other clients use too.

import type pg from 'pg'
import { Client } from './client.js'

type SessionSettings = Record<string, string>

/** A pooler has no one backend to name when a client logs in, and makes a process id up. */
const SET_IF_OWN_SESSION = `select set_config(name, value, false)
  from unnest($2::text[], $3::text[]) as wanted (name, value) where pg_backend_pid() = $1`

const BEGIN = /^\s*begin\b[^;]*$/i
const LISTEN = /^\s*(un)?listen\b/i

/** The same statement, changed so as to need nothing of its session and to leave nothing in it. */
function withoutSession(statement: string | pg.QueryConfig, setLocal: string): pg.QueryConfig {
  const config = typeof statement === 'string' ? { text: statement } : { ...statement, name: undefined }
  if (BEGIN.test(config.text)) return { ...config, text: `${config.text}; ${setLocal}` }
  // The notifications would go to whoever has that session next. The work queue also polls.
  return LISTEN.test(config.text) ? { ...config, text: '' } : config
}

/**
 * The class of a pool's clients. Each finds out whether its session is its own, and only then keeps settings, named
 * statements and listeners in it. This is done below `Database`, so that it holds for graphile-worker too.
 */
export function clientWith(settings: SessionSettings): new () => pg.Client {
  const setLocal = Object.entries(settings)
    .map(([name, value]) => `set local ${name} = ${value}`)
    .join('; ')

  return class extends Client {
    declare processID: number
    private ownsSession = false

    protected override async open(): Promise<void> {
      await super.open()
      const values = [this.processID, Object.keys(settings), Object.values(settings)]
      this.ownsSession = (await super.query(SET_IF_OWN_SESSION, values)).rows.length > 0
    }

    /** Stands for all of pg's overloads, whose results only `never` fits. */
    override query(statement: unknown, ...rest: unknown[]): never {
      const sent = this.ownsSession ? statement : withoutSession(statement as string | pg.QueryConfig, setLocal)
      return Reflect.apply(super.query, this, [sent, ...rest]) as never
    }
  }
}
