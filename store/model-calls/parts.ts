// A request's parts hold nothing large that is stored already: files and tools' results are only named in them.

import type { SentFile } from '../../core/contract/model-call.js'
import { escapedInJson } from '../../core/redaction/spellings.js'
import type { PartId } from '../../core/requests/difference.js'
import { base64In, type Part, withoutFiles } from '../../core/requests/parts.js'
import type { Json } from '../../core/values/json.js'
import { sha256 } from '../blobs.js'
import { json, type Sql, type Transaction } from '../database.js'
import { findFiles } from '../files.js'
import { readResults } from '../journal.js'
import type { RunTransaction } from '../run-transaction.js'

const SHORTEST_QUOTED = 200
/** The pictures that Belay makes, by how their base64 starts. */
const PICTURES = { iVBORw0KGgo: 'image/png', '/9j/': 'image/jpeg' }

/** A tool's result, and its key in the journal. */
export type Result = { key: string; value: Json }
/** The digest proves on reading that the text is the one that was sent. */
type Quote = { result: string; digest: string }
type StoredPart = (Part[number] | Quote)[]

/** `results` are those that a request may be the first to hold. `nameOf` says what a picture in it shows. */
export type Contents = { results: Result[]; nameOf(base64: string): string }

/** `repeats` are the other runs whose words it may hold. It is deleted with any of them. */
export type NewPart = { text: string; repeats: string[] }

// One of those runs may have been deleted while the model was answering.
const UNLESS_DELETED = `where not exists (
    select from unnest(repeats::text[]) as repeated where not exists (select from runs where runs.id = repeated offset 0)
  ) on conflict do nothing`
const INSERT_PARTS = `insert into request_parts (run_id, id, part, repeats) select $1, id, part, repeats::text[]
  from unnest($2::text[], $3::json[], $4::text[]) as added (id, part, repeats) ${UNLESS_DELETED}`
const INSERT_PICTURE = `insert into request_pictures (run_id, id, type, bytes, repeats) select $1, $2, $3, $4, repeats
  from (select $5::text[] as repeats) as added ${UNLESS_DELETED}`

const asArray = (runIds: string[]): string | null => (runIds.length === 0 ? null : `{${runIds.join()}}`)

export const digestOf = (text: string): string => sha256(text).slice(0, 32)

/** Stored quotes rely on this spelling. If results come to be sent in another, they are stored as text instead. */
const spell = (value: Json): string => escapedInJson(typeof value === 'string' ? value : JSON.stringify(value))

/** `results` are in the order of the conversation. */
function withQuotes(text: string, results: [key: string, spelt: string][]): StoredPart {
  const pieces: StoredPart = []
  let done = 0
  for (const [result, spelt] of results) {
    const at = text.indexOf(spelt, done)
    if (at < 0) continue
    pieces.push(text.slice(done, at), { result, digest: digestOf(spelt) })
    done = at + spelt.length
  }
  return [...pieces, text.slice(done)]
}

/** By their base64. A picture that is no file, such as a scanned page or a photo made smaller, is stored for the run. */
async function filesSentIn(
  { sql, run }: RunTransaction,
  parts: NewPart[],
  nameOf: Contents['nameOf'],
): Promise<Map<string, SentFile>> {
  const found = new Map(parts.flatMap(({ text, repeats }) => base64In(text).map((base64) => [base64, repeats])))
  const contents = [...found].flatMap(([base64, repeats]) => {
    const bytes = Buffer.from(base64, 'base64')
    // Only then can the same text be made of the bytes again.
    return bytes.toString('base64') === base64 ? [{ base64, bytes, repeats, id: sha256(bytes) }] : []
  })
  const stored = await findFiles(
    sql,
    run,
    contents.map(({ id }) => id),
  )
  const files = new Map<string, SentFile>()
  for (const { base64, bytes, repeats, id } of contents) {
    const file = stored.find((each) => each.id === id)
    const [, type] = Object.entries(PICTURES).find(([start]) => base64.startsWith(start)) ?? []
    if (file !== undefined) files.set(base64, file)
    else if (type !== undefined) {
      sql.write(INSERT_PICTURE, [run.id, id, type, bytes, asArray(repeats)])
      files.set(base64, {
        id,
        name: `${nameOf(base64)}.${type.slice('image/'.length)}`,
        type,
        size: bytes.length,
        pictureOf: run.id,
      })
    }
  }
  return files
}

export async function storeParts(
  transaction: RunTransaction,
  added: Map<PartId, NewPart>,
  { results, nameOf }: Contents,
): Promise<void> {
  const files = await filesSentIn(transaction, [...added.values()], nameOf)
  const quotable = results
    .map(({ key, value }): [string, string] => [key, spell(value)])
    .filter(([, spelt]) => spelt.length >= SHORTEST_QUOTED)
  const parts = [...added.values()].map(({ text }) =>
    withoutFiles(text, files).flatMap((piece) => (typeof piece === 'string' ? withQuotes(piece, quotable) : [piece])),
  )
  const repeats = [...added.values()].map((part) => asArray(part.repeats))
  transaction.sql.write(INSERT_PARTS, [transaction.run.id, [...added.keys()], parts.map(json), repeats])
}

/** Takes a deleted run's words out of the requests of its thread's later runs. */
export function deleteRepeats(sql: Transaction, runId: string): void {
  sql.write('delete from request_parts where repeats @> array[$1::text]', [runId])
  sql.write('delete from request_pictures where repeats @> array[$1::text]', [runId])
}

const isQuote = (piece: StoredPart[number]): piece is Quote => typeof piece !== 'string' && 'result' in piece

/** A part is left out if it, or a result that it quotes, has been deleted with its run. */
export async function readParts(sql: Sql, ids: PartId[]): Promise<Map<PartId, Part>> {
  const rows = await sql.rows<{ id: PartId; part: StoredPart }>(
    'select id, part from request_parts where id = any($1)',
    [[...new Set(ids)]],
  )
  const results = await readResults(
    sql,
    rows.flatMap(({ part }) => part.filter(isQuote).map(({ result }) => result)),
  )
  const textOf = ({ result, digest }: Quote): string | undefined => {
    const spelt = spell(results.get(result)?.value ?? null)
    return digestOf(spelt) === digest ? spelt : undefined
  }
  const parts = new Map<PartId, Part>()
  for (const { id, part } of rows) {
    const pieces = part.map((piece) => (isQuote(piece) ? textOf(piece) : piece))
    if (pieces.every((piece) => piece !== undefined)) parts.set(id, pieces)
  }
  return parts
}

export async function getPicture(
  sql: Sql,
  runId: string,
  id: string,
): Promise<{ type: string; bytes: Uint8Array } | undefined> {
  const [picture] = await sql.rows<{ type: string; bytes: Uint8Array }>(
    'select type, bytes from request_pictures where run_id = $1 and id = $2',
    [runId, id],
  )
  return picture
}
