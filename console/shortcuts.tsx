// No shortcut decides anything: a stray key must not approve.

import { type ReactNode, useEffect } from 'react'
import { go } from './router.js'
import { Dialog } from './ui/dialog.js'

const DESTINATIONS: Record<string, string> = { a: 'approvals', r: 'runs', g: 'graphs', e: 'evals', l: 'lessons' }

function step(by: number): void {
  const items = [...document.querySelectorAll<HTMLElement>('[data-item]')]
  const current = items.findIndex((item) => item.contains(document.activeElement))
  items[Math.max(0, current + by)]?.focus()
}

export function useShortcuts(showHelp: (shown: boolean) => void): void {
  useEffect(() => {
    let previous = ''
    const onKey = ({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void => {
      if (ctrlKey || metaKey || altKey) return
      if (target instanceof Element && target.closest('input, textarea, select, [contenteditable], dialog')) return
      const destination = previous === 'g' ? DESTINATIONS[key] : undefined
      previous = destination ? '' : key
      if (destination) go([destination])
      else if (key === 'j' || key === 'k') step(key === 'j' ? 1 : -1)
      else if (key === '?') showHelp(true)
    }
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [showHelp])
}

export function ShortcutHelp({ onClose }: { onClose(): void }): ReactNode {
  const rows = [
    ...Object.entries(DESTINATIONS).map(([key, name]) => [`g then ${key}`, `Go to ${name}`]),
    ['j / k', 'Next or previous item'],
    ['Ctrl + S', 'Save the graph in the editor'],
    ['Ctrl + Z', 'Undo in the editor, or with Shift, redo'],
    ['?', 'This list'],
  ]
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl className="facts">
        {rows.map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </Dialog>
  )
}
