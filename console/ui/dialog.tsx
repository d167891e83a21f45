import { X } from 'lucide-react'
import { type ReactNode, useEffect, useId, useRef } from 'react'
import { useClickGuard } from './click-guard.js'
import { IconButton } from './controls.js'

/** The browser's own modal, which keeps the focus inside and gives it back. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string
  onClose(): void
  children: ReactNode
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null)
  const heading = useId()
  useClickGuard()
  useEffect(() => {
    const opener = document.activeElement
    dialog.current?.showModal()
    // Typing at once must not rename a field that has been given its name.
    dialog.current?.querySelector<HTMLElement>('input:not([hidden], [data-field-name]), textarea, select')?.focus()
    // The browser gives the focus back when a dialog is closed, but not when it is taken away because its work is done.
    return () => {
      if (document.activeElement !== document.body) return
      const next = opener instanceof HTMLElement && opener.isConnected ? opener : document.querySelector('main')
      next?.focus({ preventScroll: true })
    }
  }, [])
  return (
    // React passes on the closing of a dialog inside this one.
    <dialog ref={dialog} aria-labelledby={heading} onClose={({ target }) => target === dialog.current && onClose()}>
      <header className="row spread">
        <h2 id={heading}>{title}</h2>
        <IconButton icon={X} label="Close" onClick={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  )
}
