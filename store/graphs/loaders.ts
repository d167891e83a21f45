// Which texts of graphs the running APIs have in their configs.

import type { Sql, Transaction } from '../database.js'

const TEXTS_REMEMBERED = 100

export async function holdTexts(sql: Sql, id: string, digests: string[], forMs: number): Promise<void> {
  await sql.rows(
    `with gone as (delete from graph_loaders where alive_until < now() and id <> $1)
     insert into graph_loaders values ($1, $2, now() + $3 * interval '1 millisecond')
     on conflict (id) do update set alive_until = excluded.alive_until`,
    [id, digests, forMs],
  )
}

export async function releaseTexts(sql: Sql, id: string): Promise<void> {
  await sql.rows('delete from graph_loaders where id = $1', [id])
}

/** The running APIs that have this text. `isLater` says that one started after the API `asker`. */
export function listHolders(sql: Sql, digest: string, asker: string | undefined): Promise<{ isLater: boolean }[]> {
  return sql.rows(
    `select exists (select from graph_loaders where id = $2 and started_at < holder.started_at) as "isLater"
     from graph_loaders as holder where $1 = any(digests) and alive_until > now()`,
    [digest, asker],
  )
}

export function noteLoaded(sql: Transaction, name: string, before: string[], digest: string): void {
  const loaded = [...before.filter((each) => each !== digest), digest].slice(-TEXTS_REMEMBERED)
  sql.write('update graphs set loaded = $2 where name = $1', [name, loaded])
}
