import { Check, Copy, LoaderCircle, type LucideIcon } from 'lucide-react'
import { type ComponentProps, type MouseEvent, type ReactNode, useState } from 'react'
import { useAcceptsClicks } from './click-guard.js'

type ButtonProps = ComponentProps<'button'> & {
  tone?: 'primary' | 'danger' | 'quiet'
  icon?: LucideIcon
  busy?: boolean
}

/**
 * It ignores the second click of a double click, and a pointer that may have been aimed at something else.
 * While `busy` it is not `disabled`, which would take the focus from someone who may have to press again.
 */
export function Button({ tone, icon: Icon, busy, onClick, children, ...rest }: ButtonProps): ReactNode {
  const acceptsClicks = useAcceptsClicks()
  const press = (event: MouseEvent<HTMLButtonElement>): void => {
    // `detail` counts the clicks in a row, and is 0 for the keyboard.
    if (busy || event.detail > (acceptsClicks ? 1 : 0)) event.preventDefault()
    else onClick?.(event)
  }
  return (
    <button
      type="button"
      className={`button ${tone ?? ''}`}
      aria-disabled={busy || !acceptsClicks || undefined}
      onClick={press}
      {...rest}
    >
      {busy ? <LoaderCircle size={15} className="spin" /> : Icon && <Icon size={15} />}
      {children}
    </button>
  )
}

export function IconButton({
  icon: Icon,
  label,
  ...rest
}: ComponentProps<'button'> & { icon: LucideIcon; label: string }): ReactNode {
  return (
    <button type="button" className="icon-button" aria-label={label} title={label} {...rest}>
      <Icon size={16} />
    </button>
  )
}

export function TextButton(props: ComponentProps<'button'>): ReactNode {
  return <button type="button" className="text-button" {...props} />
}

/** Browsers offer the clipboard only on https and localhost. */
export function CopyButton({ text, label }: { text(): string; label: string }): ReactNode {
  const [copied, setCopied] = useState(false)
  if (!isSecureContext) return null
  const copy = (): Promise<void> =>
    navigator.clipboard.writeText(text()).then(
      () => setCopied(true),
      () => setCopied(false),
    )
  return <IconButton icon={copied ? Check : Copy} label={label} onClick={copy} onBlur={() => setCopied(false)} />
}

type SelectProps = {
  label: string
  value: string | undefined
  options: [value: string, text: string][]
  onChange(value: string): void
}

export function Select({ label, value = '', options, onChange }: SelectProps): ReactNode {
  const listed = options.some(([each]) => each === value) ? options : [...options, [value, value]]
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.target.value)}>
      {listed.map(([each, text]) => (
        <option key={each} value={each}>
          {text}
        </option>
      ))}
    </select>
  )
}

type TabsProps = { label: string; current: string; tabs: [name: string, text: string][]; link(name: string): string }

export function Tabs({ label, current, tabs, link }: TabsProps): ReactNode {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map(([name, text]) => (
        <a key={name} href={link(name)} aria-current={name === current ? 'true' : undefined}>
          {text}
        </a>
      ))}
    </nav>
  )
}

type ChipsProps<Name> = {
  current: Name
  choices: [name: Name, text: string][]
  onChange: (name: NoInfer<Name>) => void
}

export function Chips<Name extends string>({ current, choices, onChange }: ChipsProps<Name>): ReactNode {
  return (
    <div className="chips">
      {choices.map(([name, text]) => (
        <button key={name} type="button" aria-pressed={name === current} onClick={() => onChange(name)}>
          {text}
        </button>
      ))}
    </div>
  )
}
