import { createHash } from 'node:crypto'
import pg from 'pg'
import { errorCode } from '../core/errors/thrown.js'
import { clientWith } from './connection/session.js'

export interface Sql {
  rows<Row>(text: string, values?: unknown[]): Promise<Row[]>
}

export interface Transaction extends Sql {
  /** Sends a statement without waiting for it. If it fails, so does the transaction. */
  write(text: string, values?: unknown[]): void
}

interface DatabaseOptions {
  connections: number
  /** How long to wait for a connection, whether Postgres is away or the pool is busy. */
  connectTimeoutMs: number
  onIdleError(error: Error): void
  /** Every statement is meant to find its rows through an index. */
  lookupsOnly?: boolean
}

/** A frozen process must not keep a run locked. */
const LIMIT_IDLING = { idle_in_transaction_session_timeout: '8000' }

/**
 * A plan made while a table was small scans all of it, and is kept while the table grows, until the next analysis.
 * JIT goes too, as the cost that this puts on a scan that cannot be avoided would set it off.
 */
const PREFER_INDEXES = { enable_seqscan: 'off', jit: 'off' }

const NUMERIC_TYPES: number[] = [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]
const types = {
  getTypeParser: (type: number) => (NUMERIC_TYPES.includes(type) ? Number : pg.types.getTypeParser(type)),
} as pg.CustomTypesConfig

const statementNames = new Map<string, string>()

/** Statements with values are prepared once in a session of our own. Those without may be scripts, which cannot be. */
function statement(text: string, values: unknown[] | undefined): pg.QueryConfig {
  if (values === undefined) return { text }
  const name = statementNames.get(text) ?? createHash('sha1').update(text).digest('base64url')
  statementNames.set(text, name)
  return { name, text, values }
}

/**
 * Users' values go into `json` columns through this, and SQL never looks inside them. Unlike `text` and `jsonb`,
 * `json` keeps NUL, half a surrogate pair and the order of keys.
 */
export function json(value: unknown): string | null {
  return value === undefined ? null : JSON.stringify(value)
}

/** The database could not be reached, or let go of the transaction. Nothing is wrong with the statement. */
export function isUnavailable(error: unknown): boolean {
  if (error instanceof pg.DatabaseError) return /^(08|53|57P|40|25P03)/.test(error.code ?? '')
  if (!(error instanceof Error)) return false
  const code = errorCode(error) ?? ''
  return (
    /^(ECONN|EPIPE|ETIMEDOUT|EHOST|ENET|ENOTFOUND|EAI_AGAIN)/.test(code) || /connect|not queryable/i.test(error.message)
  )
}

/** Statements sent before the next wait leave in one packet. A write to a socket costs more than most statements. */
function writeTogether(client: pg.PoolClient): void {
  const { stream } = client.connection
  if (stream.writableCorked > 0) return
  stream.cork()
  process.nextTick(() => stream.uncork())
}

export class Database implements Sql {
  /** Public for graphile-worker, which would otherwise open connections of its own. */
  readonly pool: pg.Pool

  constructor(url: string, options: DatabaseOptions) {
    this.pool = new pg.Pool({
      Client: clientWith({ ...LIMIT_IDLING, ...(options.lookupsOnly && PREFER_INDEXES) }),
      connectionString: url,
      max: options.connections,
      connectionTimeoutMillis: options.connectTimeoutMs,
      idleTimeoutMillis: 300_000,
      keepAlive: true,
      application_name: 'belay',
      pipeline: true,
      types,
    })
    this.pool.on('error', options.onIdleError)
    // Without a listener here, graphile-worker warns that clients have no error handler, and adds its own.
    this.pool.on('connect', () => {})
  }

  async rows<Row>(text: string, values?: unknown[]): Promise<Row[]> {
    return (await this.pool.query(statement(text, values))).rows
  }

  /** Statements are pipelined, so a transaction waits only where it needs an answer. */
  async transaction<T>(work: (transaction: Transaction) => Promise<T>): Promise<T> {
    const client = await this.pool.connect()
    let firstError: unknown
    const send = (text: string, values?: unknown[]): Promise<pg.QueryResult> => {
      writeTogether(client)
      const sent = client.query(statement(text, values))
      sent.catch((error) => {
        firstError ??= error
      })
      return sent
    }
    try {
      void send('begin')
      const result = await work({
        rows: async (text, values) => (await send(text, values)).rows,
        write: (text, values) => void send(text, values),
      })
      await send('commit')
      if (firstError !== undefined) throw firstError
      client.release()
      return result
    } catch (error) {
      const cause = firstError ?? error
      await client.query('rollback').then(
        () => client.release(),
        () => client.release(true),
      )
      throw cause
    }
  }

  close(): Promise<void> {
    return this.pool.end()
  }
}

/** Holds until the transaction ends. */
export function lockName(transaction: Transaction, name: string): void {
  transaction.write('select pg_advisory_xact_lock(hashtextextended($1, 0))', [name])
}

/** Whether Postgres answered. */
export function ping(sql: Sql): Promise<boolean> {
  return sql.rows('select').then(
    () => true,
    () => false,
  )
}

/** The same database, on connections that are dropped when a statement has had no answer for `ms`. */
export function withAnswerTimeout(url: string, ms: number): string {
  return /[?&]query_timeout=/.test(url) ? url : `${url}${url.includes('?') ? '&' : '?'}query_timeout=${ms}`
}

export function isAnswerTimeout(error: Error): boolean {
  return error.message === 'Query read timeout'
}
