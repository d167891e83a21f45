import { keep, recall } from './storage.js'

export const THEMES = ['system', 'light', 'dark'] as const
type Theme = (typeof THEMES)[number]

export function savedTheme(): Theme {
  return THEMES.find((theme) => theme === recall('localStorage', 'theme')) ?? 'system'
}

export function applyTheme(theme: Theme = savedTheme()): void {
  keep('localStorage', 'theme', theme)
  document.documentElement.dataset.theme = theme
}
