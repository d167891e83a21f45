import type { App } from '../context.js'

export function consoleRoutes(_app: App): void {}
