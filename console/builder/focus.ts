import { isWithin } from '../json.js'

const CONTROLS = 'input, textarea, select, button'

/** Gives the focus to the field for `path`, or else to the nearest thing around it that has one. */
export function focusField(panel: HTMLElement, path: string): void {
  const around = [...panel.querySelectorAll<HTMLElement>('[data-path]')].filter(({ dataset }) =>
    isWithin(path, dataset.path ?? ''),
  )
  const [field] = around.toSorted((a, b) => (b.dataset.path?.length ?? 0) - (a.dataset.path?.length ?? 0))
  if (field === undefined) {
    panel.focus()
    return
  }
  for (let fold = field.closest('details'); fold; fold = fold.parentElement?.closest('details') ?? null)
    fold.open = true
  const control = field.querySelector<HTMLElement>(CONTROLS)
  control?.focus()
  if (control instanceof HTMLInputElement && control.closest('.name')) control.select()
}

export function focusNode(board: HTMLElement | null, id: string | undefined): void {
  board?.querySelector<HTMLElement>(`[data-node="${CSS.escape(id ?? '')}"] button`)?.focus()
}
