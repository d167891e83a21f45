import type { LucideIcon } from 'lucide-react'
import { type ComponentProps, type ReactNode, useId } from 'react'

type Props = {
  name: string
  note: string
  icon: LucideIcon
  /** What the styles go by. */
  look: Record<`data-${string}`, string | boolean | undefined>
  button: ComponentProps<'button'>
  /** Icons and badges. */
  children: ReactNode
}

/** A node in a drawing. Its button lies over the whole card, and has the node's name, so that a voice can call it by that. */
export function StepCard({ name, note, icon: Icon, look, button, children }: Props): ReactNode {
  const noteId = useId()
  return (
    <div className="step" {...look}>
      <span className="step-icon">
        <Icon size={16} />
      </span>
      <span className="grow">
        <strong className="clip">{name}</strong>
        <span id={noteId} className="clip muted small">
          {note}
        </span>
      </span>
      {children}
      <button
        type="button"
        aria-label={name}
        aria-describedby={button['aria-description'] ? undefined : noteId}
        {...button}
      />
    </div>
  )
}
