// A link named Delete is held when it is clicked. Reaching its URL in some other way must not get around that.

import { plain } from './changes.js'

const MOST_LINKS = 500

export type Links = {
  /** The URLs behind links, buttons and dialogs that spoke of a change. */
  suspects: string[]
  /** Pages that have been loaded without a gate. A form's Cancel often leads to one of them. */
  visited: string[]
}

export const NO_LINKS: Links = { suspects: [], visited: [] }

export function withLinks(known: Links, more: Links): Links {
  const latest = (urls: string[]): string[] => [...new Set(urls.toReversed())].slice(0, MOST_LINKS).reverse()
  const visited = latest([...known.visited, ...more.visited])
  const suspects = [...known.suspects, ...more.suspects].map((url) => url.replace(/#.*/, ''))
  return { suspects: latest(suspects.filter((url) => !visited.includes(url))), visited }
}

function partsOf(url: string, withValues: boolean): { path: string; fields: string[] } {
  const { origin, pathname, searchParams } = new URL(url)
  return {
    path: plain(origin + pathname).replace(/\/?(;.*)?$/, ''),
    fields: [...searchParams].map(([name, value]) => plain(withValues ? `${name}=${value}` : name)),
  }
}

/**
 * Whether the URL has a suspect's path and all the fields of its query. One that the caller `typed` may name another
 * record, so its values do not count. A page's own needs a query to match: Show and Delete may share a bare path.
 */
export function isLikeSuspect(url: string, { suspects, visited }: Links, typed: boolean): boolean {
  if (visited.includes(url)) return false
  const asked = partsOf(url, !typed)
  return suspects.some((suspect) => {
    const { path, fields } = partsOf(suspect, !typed)
    return path === asked.path && (typed || fields.length > 0) && fields.every((field) => asked.fields.includes(field))
  })
}
