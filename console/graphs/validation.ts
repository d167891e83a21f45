// What the server says of a graph's text while it is being typed.

import { useEffect, useState } from 'react'
import { BelayError } from '../../sdk/client.js'
import { POLL_MS } from '../data.js'
import { useSession } from '../session.js'
import type { DraftDrawing, Drawing, ProblemDetail } from '../types.js'

const PAUSE_MS = 300

export type Finding = ProblemDetail & { severity: 'error' | 'warning' }
/** Where a view should put the focus: the text on a line, and the forms in a field. */
export type Jump = { line?: number; path?: string }
/** `drawing` is of the last text that had no errors. */
type Validation = { drawing?: Drawing; findings: Finding[]; failure?: unknown }

export function findingsOf(errors: ProblemDetail[] = [], warnings: ProblemDetail[] = []): Finding[] {
  return [
    ...errors.map((each) => ({ ...each, severity: 'error' as const })),
    ...warnings.map((each) => ({ ...each, severity: 'warning' as const })),
  ]
}

/** Checks nothing while `source` is undefined. */
export function useValidation(name: string | undefined, source: string | undefined): Validation {
  const { http } = useSession()
  const [validation, setValidation] = useState<Validation>({ findings: [] })
  useEffect(() => {
    if (source === undefined) return undefined
    const controller = new AbortController()
    const { signal } = controller
    const check = async (): Promise<void> => {
      try {
        const { warnings, version, ...drawing } = await http.json<DraftDrawing>({
          method: 'POST',
          path: '/v1/drawings',
          json: { name, source },
          signal,
        })
        // The same drawing keeps the view where the user has put it.
        const kept = (last?: Drawing): Drawing =>
          last && JSON.stringify(last) === JSON.stringify(drawing) ? last : drawing
        setValidation((last) => ({ drawing: kept(last.drawing), findings: findingsOf([], warnings) }))
      } catch (error) {
        if (signal.aborted) return
        const problem = error instanceof BelayError && error.code === 'invalid_graph' ? error.problem : undefined
        setValidation((last) => ({
          drawing: last.drawing,
          findings: findingsOf(problem?.errors, problem?.warnings),
          failure: problem ? undefined : error,
        }))
        if (problem === undefined) timer = setTimeout(check, POLL_MS)
      }
    }
    let timer = setTimeout(check, PAUSE_MS)
    return () => {
      clearTimeout(timer)
      controller.abort()
    }
  }, [http, name, source])
  return validation
}
