import type { FileContent, FileReference } from '../core/contract/file.js'
import { mayReadUnowned, type Ownership, ownersOf } from '../core/people/owner.js'
import { UNKNOWN_TYPE } from '../core/values/file-types.js'
import { sha256 } from './blobs.js'
import { type Database, json, type Sql, type Transaction } from './database.js'

const FILE_ID = /^[0-9a-f]{64}$/
const UNOWNED = ''

/** With `ofOthers`, the reader also gets the files of the other owners in its tenant, or in any if it has none. */
export type FileReader = Ownership & { ofOthers?: boolean }

const READABLE = `(owner = any($2) or $3 and tenant = coalesce($4, tenant))`
/** The reader's own name for a file comes first. */
const BEST_FIRST = 'array_position($2, owner), file_owners.created_at'
const DELETE_UNOWNED =
  'delete from files where id = any($1) and not exists (select from file_owners where file_id = id)'

function valuesOf(reader: FileReader): unknown[] {
  return [[...ownersOf(reader), ...(mayReadUnowned(reader) ? [UNOWNED] : [])], reader.ofOthers ?? false, reader.tenant]
}

/** With an `origin`, it is a run, and what it makes goes when it and its forks have been deleted. */
type FileMaker = Ownership & { origin?: string }

/**
 * The id is the content's hash. The owner's latest upload of it gives it its name, and its type if it knows one.
 * A run that makes the same bytes changes nothing about an upload.
 */
export async function putFile(
  sql: Sql,
  { owner, tenant, origin }: FileMaker,
  { name, type, bytes }: FileContent,
): Promise<FileReference> {
  const id = sha256(bytes)
  // The update locks the content against a deletion by its last other owner.
  const [stored] = await sql.rows<{ type: string }>(
    `with content as (
       insert into files (id, bytes) values ($1, $2) on conflict (id) do update set created_at = files.created_at returning id
     ), owned as (
       insert into file_owners as old (file_id, owner, tenant, name, type, kept)
       select id, $3, $4, $5, $6, $8::text is null from content
       on conflict (file_id, owner) do update set name = excluded.name, kept = excluded.kept,
         type = coalesce(nullif(excluded.type, $7), old.type) where excluded.kept or not old.kept
       returning file_id, owner, type, kept
     ), used as (
       insert into file_uses (origin, file_id, owner) select $8, file_id, owner from owned where not kept on conflict do nothing
     )
     select type from owned`,
    [id, bytes, owner, tenant ?? '', json(name), type, UNKNOWN_TYPE, origin],
  )
  return { id, name, type: stored?.type ?? type, size: bytes.length }
}

/** Files that another run has made stay for as long as a run that was given them. */
export function useFiles(sql: Transaction, run: Required<FileMaker>, ids: string[]): void {
  if (ids.length === 0) return
  sql.write('select from files where id = any($1) order by id for key share', [ids])
  sql.write(
    `insert into file_uses (origin, file_id, owner)
     select $1, file_id, owner from file_owners where file_id = any($2) and owner = any($3) and not kept on conflict do nothing`,
    [run.origin, ids, ownersOf(run)],
  )
}

/** Deletes the files that runs have made, and that only those of this origin used. */
export async function releaseFiles(sql: Transaction, origin: string): Promise<void> {
  const locked = await sql.rows<{ id: string }>(
    'select id from files where id in (select file_id from file_uses where origin = $1) order by id for update',
    [origin],
  )
  const ids = locked.map(({ id }) => id)
  if (ids.length === 0) return
  sql.write('delete from file_uses where origin = $1 and file_id = any($2)', [origin, ids])
  sql.write(
    `delete from file_owners where file_id = any($1) and not kept
       and not exists (select from file_uses where file_id = file_owners.file_id and owner = file_owners.owner)`,
    [ids],
  )
  sql.write(DELETE_UNOWNED, [ids])
}

export async function getFile(sql: Sql, reader: FileReader, id: string): Promise<FileContent | undefined> {
  if (!FILE_ID.test(id)) return undefined
  const [file] = await sql.rows<FileContent>(
    `select name, type, bytes from files join file_owners on file_id = id
     where id = $1 and ${READABLE} order by ${BEST_FIRST} limit 1`,
    [id, ...valuesOf(reader)],
  )
  return file
}

/** The references of those files that the reader may read. */
export async function findFiles(sql: Sql, reader: FileReader, ids: string[]): Promise<FileReference[]> {
  if (ids.length === 0) return []
  return sql.rows(
    `select distinct on (id) id, name, type, length(bytes) as size from files join file_owners on file_id = id
     where id = any($1) and ${READABLE} order by id, ${BEST_FIRST}`,
    [ids.filter((id) => FILE_ID.test(id)), ...valuesOf(reader)],
  )
}

/** All that could be a file's id. */
export function fileIdsIn(value: unknown): string[] {
  return JSON.stringify(value)?.match(/\b[0-9a-f]{64}\b/g) ?? []
}

/** Gives an owner these files to keep, as far as the giver may read them. */
export function handOverFiles(sql: Transaction, giver: FileReader, to: Ownership, ids: string[]): void {
  if (ids.length === 0) return
  sql.write(
    `insert into file_owners (file_id, owner, tenant, name, type)
     select distinct on (file_id) file_id, $5, $6, name, type from file_owners
     where file_id = any($1) and ${READABLE} order by file_id, ${BEST_FIRST}
     on conflict (file_id, owner) do update set kept = true`,
    [ids, ...valuesOf(giver), to.owner, to.tenant ?? ''],
  )
}

/** Takes it from every owner that the reader can see, and says whether there was any. The content goes with the last. */
export function deleteFile(database: Database, reader: FileReader, id: string): Promise<boolean> {
  return database.transaction(async (sql) => {
    sql.write('select from files where id = $1 for update', [id])
    const owners = await sql.rows(`delete from file_owners where file_id = $1 and ${READABLE} returning owner`, [
      id,
      ...valuesOf(reader),
    ])
    sql.write(DELETE_UNOWNED, [[id]])
    return owners.length > 0
  })
}
