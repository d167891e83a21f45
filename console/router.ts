// Pages live behind `#`, so the server needs no route for them and its 404s stay its own.

import { useMemo, useSyncExternalStore } from 'react'

export type Query = Record<string, string | undefined>
type Route = { parts: string[]; query: Query }

export function href(parts: string[], query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]))
  const search = new URLSearchParams(given).toString()
  return `#/${parts.map(encodeURIComponent).join('/')}${search && `?${search}`}`
}

export function go(parts: string[], query?: Query): void {
  location.hash = href(parts, query)
}

function decode(part: string): string {
  try {
    return decodeURIComponent(part)
  } catch {
    return part
  }
}

function routeOf(hash: string): Route {
  const [path = '', ...search] = hash.slice(1).split('?')
  return {
    parts: path.split('/').filter(Boolean).map(decode),
    query: Object.fromEntries(new URLSearchParams(search.join('?'))),
  }
}

function subscribe(changed: () => void): () => void {
  addEventListener('hashchange', changed)
  return () => removeEventListener('hashchange', changed)
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(subscribe, () => location.hash)
  return useMemo(() => routeOf(hash), [hash])
}
