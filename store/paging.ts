/** `?` stands for the value. */
export type Condition = [sql: string, value: unknown]

/** Builds a `where` clause from the conditions whose value is given. Its values follow the `earlier` ones. */
export function filters(conditions: Condition[], earlier: unknown[] = []): { where: string; values: unknown[] } {
  const given = conditions.filter(([, value]) => value !== undefined)
  const clauses = given.map(([sql], index) => sql.replaceAll('?', () => `$${earlier.length + index + 1}`))
  return { where: clauses.join(' and ') || 'true', values: [...earlier, ...given.map(([, value]) => value)] }
}

/** Turns `limit + 1` rows into a page. */
export function paginate<Row>(
  rows: Row[],
  limit: number,
  cursorOf: (row: Row) => string | number,
): { rows: Row[]; next: string | null } {
  const last = rows.length > limit ? rows[limit - 1] : undefined
  return { rows: rows.slice(0, limit), next: last === undefined ? null : String(cursorOf(last)) }
}
