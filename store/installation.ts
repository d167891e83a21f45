// The one row that all processes of an installation share.
import type { Catalogue } from '../core/contract/tool.js'
import { digest } from '../core/values/digest.js'
import { json, type Sql } from './database.js'

export async function publishCatalogue(sql: Sql, catalogue: Catalogue): Promise<void> {
  await sql.rows('update installation set catalogue = $1, catalogue_version = $2', [json(catalogue), digest(catalogue)])
}

/** Undefined until a worker has started. */
export async function readCatalogue(sql: Sql): Promise<Catalogue | undefined> {
  const [row] = await sql.rows<{ catalogue: Catalogue | null }>('select catalogue from installation', [])
  return row?.catalogue ?? undefined
}

/** Changes whenever a graph's live version or the catalogue does. */
export async function readLibraryVersion(sql: Sql): Promise<{ catalogue: string | null; graphs: string | null }> {
  const [row] = await sql.rows<{ catalogue: string | null; graphs: string | null }>(
    `select catalogue_version as catalogue, (select md5(string_agg(name || version || archived::text, ',' order by name)) from graphs) as graphs
     from installation`,
    [],
  )
  return row ?? { catalogue: null, graphs: null }
}

export async function readSharedSecret(sql: Sql): Promise<string> {
  return (await readCallbackBase(sql)).secret
}

export async function publishApiUrl(sql: Sql, url: string): Promise<void> {
  await sql.rows('update installation set api_url = $1', [url])
}

/** What callback URLs are made of. `apiUrl` is null until an API has started. */
export async function readCallbackBase(sql: Sql): Promise<{ secret: string; apiUrl: string | null }> {
  const [row] = await sql.rows<{ secret: string; apiUrl: string | null }>(
    'select secret, api_url as "apiUrl" from installation',
    [],
  )
  if (row === undefined) throw new Error('The table "installation" has lost its row.')
  return row
}
