// Which part of a drawing is shown.

import { useReactFlow, type Viewport } from '@xyflow/react'
import { type ReactNode, useEffect, useEffectEvent, useRef } from 'react'
import type { Box, Layout } from './layout.js'

type Size = { width: number; height: number }

const MARGIN = 28
const READABLE_ZOOM = 0.55

/** The whole graph if it is then readable, and else its start. */
function opening(layout: Layout, { width, height }: Size): Viewport {
  const fitting = Math.min((width - 2 * MARGIN) / layout.width, (height - 2 * MARGIN) / layout.height, 1)
  const zoom = Math.max(fitting, READABLE_ZOOM)
  return { zoom, x: (width - layout.width * zoom) / 2, y: Math.max(MARGIN, (height - layout.height * zoom) / 2) }
}

/** In each direction, it stays if the box is in view, and else has it in the middle. */
function showing(box: Box | undefined, { x, y, zoom }: Viewport, frame: Size): Viewport {
  if (box === undefined) return { x, y, zoom }
  const along = (offset: number, start: number, length: number, room: number): number => {
    const isInView = offset + start * zoom >= 0 && offset + (start + length) * zoom <= room
    return isInView ? offset : room / 2 - (start + length / 2) * zoom
  }
  return { zoom, x: along(x, box.x, box.width, frame.width), y: along(y, box.y, box.height, frame.height) }
}

/** `selected` brings the node back into view when it is chosen after the person has moved away from it. */
type Props = { layout: Layout; inView: string | undefined; selected?: string }

export function Framing({ layout, inView, selected }: Props): ReactNode {
  const { getViewport, setViewport, viewportInitialized } = useReactFlow()
  const frame = useRef<HTMLDivElement>(null)
  const reveal = useEffectEvent((id = inView, from = getViewport) => {
    const size = frame.current?.getBoundingClientRect()
    if (size !== undefined) void setViewport(showing(layout.boxes.get(id ?? ''), from(), size))
  })
  const reopen = useEffectEvent((size: Size) => reveal(undefined, () => opening(layout, size)))

  // An edit that leaves the outline as it was leaves the view where the user has put it.
  useEffect(() => {
    if (!viewportInitialized || frame.current === null) return undefined
    let width: number | undefined
    const observer = new ResizeObserver(([entry]) => {
      // The height changes as notices and problems come and go, which must not move a node from under the pointer.
      if (entry && entry.contentRect.width !== width) reopen(entry.contentRect)
      width = entry?.contentRect.width
    })
    observer.observe(frame.current)
    return () => observer.disconnect()
  }, [layout.width, layout.height, viewportInitialized])

  useEffect(() => {
    const id = selected ?? inView
    if (viewportInitialized && id !== undefined) reveal(id)
  }, [inView, selected, viewportInitialized])

  // Tab reaches every node, also those that are out of sight. A node that is being clicked must not move away.
  useEffect(() => {
    const canvas = frame.current?.parentElement
    const follow = ({ target }: FocusEvent): void => {
      if (!(target instanceof Element && target.matches(':focus-visible'))) return
      const id = target.closest('.react-flow__node')?.getAttribute('data-id')
      if (id) reveal(id)
    }
    canvas?.addEventListener('focusin', follow)
    return () => canvas?.removeEventListener('focusin', follow)
  }, [])
  return <div ref={frame} className="frame" />
}
