// Keeps a person's place: how far each address was scrolled, which link they left it by, and each list's filters.

import { type RefObject, useLayoutEffect, useRef } from 'react'
import { href, useRoute } from './router.js'

const left = new Map<string, { top: number; by: string }>()
const lists = new Map<string, string>()

/** The section's list, with the filters that it had last. */
export function hrefOfList(section: string): string {
  return lists.get(section) ?? href([section])
}

// The browser would scroll before the page has been drawn. This listener comes before React's, so the old page still shows.
history.scrollRestoration = 'manual'
addEventListener('hashchange', ({ oldURL, newURL }) => {
  left.set(new URL(oldURL).hash, { top: scrollY, by: new URL(newURL).hash })
})

/** A new page starts at its top. Back, Forward and the way up to a list return to where the person was. */
export function useScrollRestoration(main: RefObject<HTMLElement | null>): void {
  const route = useRoute()
  const shown = useRef(route)
  useLayoutEffect(() => {
    const [before, [section = '', id]] = [shown.current.parts, route.parts]
    const hasMoved = shown.current !== route
    shown.current = route
    if (id === undefined) lists.set(section, href([section], route.query))
    // Only an entry of the history that has been shown before has this mark.
    const isReturn = history.state?.seen === true
    history.replaceState({ seen: true }, '')
    if (!hasMoved) return

    const isSamePage = before.join('/') === route.parts.join('/')
    const isWayUp = !isSamePage && id === undefined && before[0] === section
    const kept = isReturn || isWayUp ? left.get(location.hash) : undefined
    if (kept !== undefined || !isSamePage) scrollTo(0, kept?.top ?? 0)
    if (isSamePage) return
    const links = [...(main.current?.querySelectorAll('a') ?? [])]
    const link = kept && links.find(({ hash }) => hash === kept.by)
    ;(link ?? main.current)?.focus({ preventScroll: true })
    // New rows may have come in above it.
    link?.scrollIntoView({ block: 'nearest' })
  }, [route, main])
}
