// What every form of the visual editor may ask of it.

import { createContext, type ReactNode, use } from 'react'
import type { Path } from '../../sdk/graph-text.js'
import type { Finding } from '../graphs/validation.js'
import type { JsonObject, Palette } from '../types.js'
import type { Offer } from './model/offers.js'

export type Editing = {
  graph: JsonObject
  palette: Palette
  findings: Finding[]
  /** What an expression may read here. */
  offers: Offer[]
  change(graph: JsonObject): void
  /** Selects the node that `path` is in, and moves the focus to its field. */
  reveal(path: Path): void
  showText(path: Path): void
}

export const EditingContext = createContext<Editing | undefined>(undefined)

export function useEditing(): Editing {
  const editing = use(EditingContext)
  if (editing === undefined) throw new Error('A form of the editor is outside it')
  return editing
}

/** The fields inside may read `offers` too, or with `only`, nothing else. */
export function Offering({
  offers,
  only,
  children,
}: {
  offers: Offer[]
  only?: boolean
  children: ReactNode
}): ReactNode {
  const outer = useEditing()
  const shadowed = new Set(offers.map(({ expression }) => expression))
  const others = only ? [] : outer.offers.filter(({ expression }) => !shadowed.has(expression))
  return <EditingContext value={{ ...outer, offers: [...offers, ...others] }}>{children}</EditingContext>
}
