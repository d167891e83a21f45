import { SetupError } from '../config/error.js'
import { describeProblem } from '../core/compile/graph-file.js'
import { BelayError } from '../sdk/error.js'
import { EXIT, type ExitCode, UsageError } from './exit.js'
import type { Terminal } from './terminal.js'

const REMEDIES: Record<string, string> = {
  unreachable: 'Start it with belay dev, or give its address in --url or BELAY_URL.',
  unauthorized: 'Give the key in BELAY_KEY or --key.',
  unknown_graph: 'belay graphs lists the saved graphs, and belay push saves yours.',
}

function exitCodeOf({ status, code }: BelayError): ExitCode {
  if (status === 401 || status === 403) return EXIT.forbidden
  if (status === 0 || status > 500 || code === 'unexpected_response') return EXIT.unreachable
  return status === 400 || status === 413 || status === 422 ? EXIT.usage : EXIT.failed
}

export function explainRefusal({ problem, code }: BelayError): string {
  const lines = problem.errors?.length ? problem.errors.map((each) => describeProblem(each)) : [problem.detail]
  // An error about a version says what to do itself.
  const isOfVersion = problem.errors?.some(({ path }) => path === 'version' || path === 'against')
  return [...lines, (isOfVersion ? undefined : REMEDIES[code]) ?? []].flat().join('\n')
}

/** Only what nobody foresaw is printed with its stack. */
export function reportFailure(terminal: Terminal, error: unknown): ExitCode {
  if (error instanceof BelayError) {
    terminal.error(error.problem, explainRefusal(error))
    return exitCodeOf(error)
  }
  const code = error instanceof UsageError ? 'usage' : error instanceof SetupError ? 'setup' : 'internal'
  const detail = error instanceof Error ? (code === 'internal' && error.stack) || error.message : String(error)
  terminal.error({ code, detail }, detail)
  return code === 'usage' ? EXIT.usage : EXIT.failed
}
