// Belay takes the time from Postgres. In a test's database, functions of the same names hide the built-in clocks.

import type { Database, Sql } from '../../store/database.js'

export const CLOCK_SEARCH_PATH = 'public, test_clock, pg_catalog'

const shifted = (clock: string, volatility: string): string =>
  `create function test_clock.${clock}() returns timestamptz language sql ${volatility} as
     $$ select pg_catalog.${clock}() + ms * interval '1 ms' from test_clock.skipped $$;`

export const CLOCK_SCHEMA = `
create schema test_clock;
create table test_clock.skipped as select 0::bigint as ms;
${shifted('now', 'stable')}
${shifted('statement_timestamp', 'stable')}
${shifted('clock_timestamp', 'volatile')}`

export type Reading = { now: number; skippedMs: number }

export async function readClock(sql: Sql): Promise<Reading> {
  const [row] = await sql.rows<Reading>(
    'select floor(extract(epoch from clock_timestamp()) * 1000) as now, ms as "skippedMs" from test_clock.skipped',
  )
  return row as Reading
}

/** Leases move along, or the worker would seem to have died in the time that was skipped. */
export function skipTime(database: Database, ms: number): Promise<void> {
  const later = (column: string): string => `${column} = ${column} + $1 * interval '1 ms'`
  return database.transaction(async (sql) => {
    sql.write('update test_clock.skipped set ms = ms + $1', [ms])
    sql.write(`update workers set ${later('live_until')}`, [ms])
    sql.write(
      `update journal set ${later('lease_until')}, ${later('deadline')} where state = 'claimed' and lease_until is not null`,
      [ms],
    )
  })
}
