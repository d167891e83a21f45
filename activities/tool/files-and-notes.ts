// The files and notes that a run's tools can reach, which are its owner's.

import type { ToolFiles } from '../../core/contract/file.js'
import { own } from '../../core/values/json.js'
import type { AgentNotes } from '../../harness/builtin/tool.js'
import { type FileStore, toolFiles } from '../../harness/documents/tool-files.js'
import { addNote, listNotes } from '../../store/agent-notes.js'
import { getFile, putFile } from '../../store/files.js'
import type { RunHeader } from '../../store/run-transaction.js'
import type { Services } from '../services.js'

export function filesOf({ database }: Services, run: RunHeader, signal: AbortSignal): ToolFiles {
  const store: FileStore = {
    get: (id) => getFile(database, run, id),
    put: (file, keep) => putFile(database, keep ? { ...run, origin: undefined } : run, file),
  }
  return toolFiles(store, signal)
}

export async function notesOf({ database, pinned }: Services, run: RunHeader, graph: string): Promise<AgentNotes> {
  const { program } = await pinned.of(run.id)
  const notebook = { graph, ownership: run, shared: own(program.graphs, graph)?.notes === 'shared' }
  return { list: () => listNotes(database, notebook), add: (note, key) => addNote(database, notebook, note, key) }
}
