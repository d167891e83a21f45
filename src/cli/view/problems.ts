import type { Problem } from '../../core/compile/report.js'

/** `file:line: …`, which editors and CI systems make into a link. */
export function describeProblem({ line, path, message, remedy }: Problem, file?: string, kind?: 'warning'): string {
  const place = file !== undefined && line !== undefined ? `${file}:${line}` : file
  return [place, kind, path, remedy === undefined ? message : `${message} (${remedy})`].filter(Boolean).join(': ')
}
