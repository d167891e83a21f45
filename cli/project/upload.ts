import { GRAPH_NAME, GRAPH_NAME_HINT } from '../../core/compile/format.js'
import { isLabel, isModule } from '../../core/compile/graph-file.js'
import { type BelayClient, BelayError, type SaveGraphOptions } from '../../sdk/client.js'
import type { GraphFile, GraphResult } from './graph-files.js'

function placeOf(file: string): Pick<SaveGraphOptions, 'via' | 'path'> {
  if (isLabel(file)) return { via: 'typescript' }
  return { via: isModule(file) ? 'typescript' : 'file', path: file }
}

function remedyFor(code: string, name: string, file: string): string | undefined {
  if (code === 'graph_archived') return `belay unarchive ${name}, or delete the file`
  const push = isLabel(file) ? 'belay push --force' : `belay push --force ${file}`
  return code === 'graph_edited' ? `belay graphs ${name} prints the live text, and ${push} replaces it` : undefined
}

/** What is wrong with the file is part of the result. Only what would stop any upload is thrown. */
export async function uploadGraph(
  client: BelayClient,
  { file, name, source, errors }: GraphFile,
  { force }: { force?: boolean } = {},
): Promise<GraphResult> {
  const refused = { file, name, version: null, errors, warnings: [] }
  if (errors.length > 0) return refused
  if (!GRAPH_NAME.test(name)) {
    return { ...refused, errors: [{ path: 'name', message: `"${name}" is not valid here`, remedy: GRAPH_NAME_HINT }] }
  }
  try {
    const { version, warnings } = await client.saveGraph(name, source, { ...placeOf(file), force })
    return { file, name, version, errors: [], warnings }
  } catch (error) {
    if (!(error instanceof BelayError) || ![409, 422].includes(error.status)) throw error
    const remedy = remedyFor(error.code, name, file)
    const { errors = [{ path: '', message: error.message, remedy }], warnings = [] } = error.problem
    return { ...refused, errors, warnings }
  }
}
