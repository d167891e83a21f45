import { Search } from 'lucide-react'
import { type ComponentProps, type FormEvent, type ReactNode, useState } from 'react'

type Props = { label: string; placeholder: string; value?: string; onChange(text: string): void }

/** For a search that the server makes, on Enter. */
export function SearchField({ label, placeholder, value = '', onChange }: Props): ReactNode {
  // What is typed shows until it is sent. After that the address decides, as it has to after Back.
  const [typed, setTyped] = useState<{ text: string; over: string }>()
  if (typed !== undefined && typed.over !== value) setTyped(undefined)
  const text = typed?.text ?? value
  const submit = (event: FormEvent): void => {
    event.preventDefault()
    onChange(text.trim())
  }
  return (
    <form className="row unwrapped grow search-field" onSubmit={submit}>
      <input
        className="grow"
        type="search"
        aria-label={label}
        placeholder={placeholder}
        maxLength={200}
        value={text}
        onChange={({ target }) => {
          setTyped({ text: target.value, over: value })
          if (target.value === '') onChange('')
        }}
      />
      <button type="submit" className="button" aria-label="Search">
        <Search size={15} />
      </button>
    </form>
  )
}

type FilterProps = Pick<ComponentProps<'input'>, 'onKeyDown'> & {
  label: string
  value: string
  onChange(text: string): void
}

/** For a list that is already in the page, and narrows with each key. */
export function FilterInput({ label, onChange, ...rest }: FilterProps): ReactNode {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      onChange={({ target }) => onChange(target.value)}
      {...rest}
    />
  )
}
