import { Variable } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { textOf } from '../../json.js'
import { IconButton } from '../../ui/controls.js'
import { Dialog } from '../../ui/dialog.js'
import { FilterInput } from '../../ui/search-field.js'
import { useEditing } from '../editing.js'
import { kindOfField } from '../model/schemas.js'

export type Choice = { value: string; label: string; note?: string }
type PickerProps = { title: string; choices: Choice[]; onPick(value: string): void; onClose(): void }

const MOST_SHOWN = 100

/** A list to search. Enter in the search takes the first that is found. */
export function Picker({ title, choices, onPick, onClose }: PickerProps): ReactNode {
  const [search, setSearch] = useState('')
  const words = search.toLowerCase().split(/\s+/)
  const found = choices.filter(({ label }) => words.every((word) => label.toLowerCase().includes(word)))
  const pick = (inside: Element, value: string): void => {
    // Closing gives the focus back, so it comes first: what is picked may then move it on.
    inside.closest('dialog')?.close()
    onClose()
    onPick(value)
  }
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="fields">
        <FilterInput
          label="Search"
          value={search}
          onChange={setSearch}
          onKeyDown={(event) => {
            if (event.key !== 'Enter' || found[0] === undefined) return
            event.preventDefault()
            pick(event.currentTarget, found[0].value)
          }}
        />
        <ul className="picks">
          {found.slice(0, MOST_SHOWN).map(({ value, label, note }) => (
            <li key={value}>
              <button type="button" aria-label={label} onClick={({ currentTarget }) => pick(currentTarget, value)}>
                <span>{label}</span>
                <span className="grow clip small muted">{note}</span>
              </button>
            </li>
          ))}
        </ul>
        {found.length === 0 && <p className="muted">Nothing matches.</p>}
        {found.length > MOST_SHOWN && <p className="small muted">Search to see the others.</p>}
      </div>
    </Dialog>
  )
}

/** Offers the graph's input, and the results of the nodes that can run before this one. */
export function ValuePicker({ label, onPick }: { label: string; onPick(expression: string): void }): ReactNode {
  const { offers } = useEditing()
  const [open, setOpen] = useState(false)
  const title = `Pick a value for ${label}`
  const choices = offers.map(({ expression, label, schema }) => ({
    value: expression,
    label,
    note: textOf(schema.description) || kindOfField(schema),
  }))
  return (
    <>
      <IconButton icon={Variable} label={title} onClick={() => setOpen(true)} />
      {open && <Picker title={title} choices={choices} onPick={onPick} onClose={() => setOpen(false)} />}
    </>
  )
}
