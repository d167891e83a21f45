// How pages read from the server and act on it.

import { useCallback, useEffect, useId, useRef, useState } from 'react'
import useSWR, { type SWRConfiguration, type SWRResponse } from 'swr'
import useSWRInfinite from 'swr/infinite'
import { allPages } from '../sdk/client.js'
import { asOnePress } from './presses.js'
import { useSession } from './session.js'
import type { GraphSummary, Page } from './types.js'

type Query = Record<string, string | number | Record<string, string> | undefined>

export const POLL_MS = 3000
export const LIVE: SWRConfiguration = { refreshInterval: POLL_MS }
export const FIXED: SWRConfiguration = { revalidateIfStale: false, revalidateOnFocus: false }

/** Reads nothing while `path` is undefined. */
export function useGet<Data>(
  path: string | undefined,
  query: Query = {},
  options?: SWRConfiguration,
): SWRResponse<Data> {
  const { http } = useSession()
  return useSWR(path === undefined ? null : [path, query], () => http.json<Data>({ path: path ?? '', query }), options)
}

/** For a form that starts from what it reads, and so must not start from what an earlier page has read. */
export function useFresh<Data>(path: string | undefined): SWRResponse<Data> {
  const { http } = useSession()
  const reader = useId()
  return useSWR(path === undefined ? null : [path, reader], () => http.json<Data>({ path: path ?? '' }), FIXED)
}

export type List<Item> = {
  data: Item[] | undefined
  error: unknown
  /** Undefined at the end of the list. */
  more: (() => void) | undefined
  /** The server could not look at everything yet. */
  incomplete: boolean
  mutate(): Promise<unknown>
}

export function useList<Item>(
  path: string,
  query: Query,
  options?: Pick<SWRConfiguration, 'refreshInterval'>,
): List<Item> {
  const { http } = useSession()
  const { data, error, size, setSize, mutate } = useSWRInfinite(
    (_, previous: Page<Item> | null) =>
      previous?.next === null ? null : { path, query: { ...query, after: previous?.next } },
    (call) => http.json<Page<Item>>(call),
    { revalidateAll: true, revalidateOnMount: true, refreshInterval: options?.refreshInterval },
  )
  const more = data?.at(-1)?.next ? () => void setSize(size + 1) : undefined
  const incomplete = data?.some((page) => 'incomplete' in page) ?? false
  return { data: data?.flatMap((page) => page.data), error, more, incomplete, mutate }
}

export function useGraphs(archived = false): SWRResponse<GraphSummary[]> {
  const { client } = useSession()
  return useSWR(['graphs', archived], async () => {
    const graphs: GraphSummary[] = []
    for await (const graph of allPages((after) => client.listGraphs({ after, archived }))) graphs.push(graph)
    return graphs
  })
}

export type Action = { busy: boolean; error: unknown; run(work: () => Promise<unknown>): void; clear(): void }

/** One thing at a time, so that a double click acts once. So does a second press after a lost reply. */
export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false })
  const running = useRef(false)
  const run = useCallback(async (work: () => Promise<unknown>) => {
    if (running.current) return
    running.current = true
    setState({ busy: true })
    try {
      await asOnePress(work)
      setState({ busy: false })
    } catch (error) {
      setState({ busy: false, error })
    }
    running.current = false
  }, [])
  return { busy: state.busy, error: state.error, run, clear: () => setState(({ busy }) => ({ busy })) }
}

export function useRefresh(mutate: () => Promise<unknown>, revision: unknown): void {
  const seen = useRef(revision)
  useEffect(() => {
    if (seen.current !== revision) void mutate()
    seen.current = revision
  }, [revision, mutate])
}

/** Reads again whenever `revision` changes, and shows the last answer meanwhile. */
export function useFollowing<Data>(
  key: string[] | null,
  revision: unknown,
  read: () => Promise<Data>,
): SWRResponse<Data> {
  const reading = useSWR(key, read, { dedupingInterval: 0 })
  useRefresh(reading.mutate, revision)
  return reading
}
