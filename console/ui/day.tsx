import { type ReactNode, useState } from 'react'

/** When a day begins where the viewer is. What is no date is passed on, for the server to say so. */
export function startOf(day: string | undefined, daysLater = 0): string | undefined {
  const at = new Date(`${day}T00:00`)
  at.setDate(at.getDate() + daysLater)
  return Number.isNaN(at.getTime()) ? day : at.toISOString()
}

export function Day({
  label,
  value,
  onChange,
}: {
  label: string
  value?: string
  onChange(day: string): void
}): ReactNode {
  // A year that is half typed stays in the field, and is not taken for the year 2.
  const [typed, setTyped] = useState<string>()
  return (
    <label className="row unwrapped muted">
      {label}
      <input
        type="date"
        min="2000-01-01"
        max="9999-12-31"
        value={typed ?? value ?? ''}
        onChange={({ target }) => {
          setTyped(target.value)
          if (target.validity.valid) onChange(target.value)
        }}
        onBlur={() => setTyped(undefined)}
      />
    </label>
  )
}
