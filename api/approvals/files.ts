// An approver may have no access to the files of a run's owner, and the run has none to the approver's. An approval
// is the bridge in both directions.

import type { Approval, Decision } from '../../core/contract/approval.js'
import type { FileContent } from '../../core/contract/file.js'
import { filesOf } from '../../core/gate/files.js'
import { ownershipOf, type Principal } from '../../core/people/principal.js'
import { referencesIn } from '../../core/values/file-references.js'
import type { Sql } from '../../store/database.js'
import { findFiles, getFile, handOverFiles } from '../../store/files.js'
import type { RunTransaction } from '../../store/run-transaction.js'
import { readHeader } from '../../store/runs.js'
import { fileReaderOf } from '../access/roles.js'
import { invalid, notFound } from '../http/problems.js'

/** It is read as the run would read it, so naming another owner's hash in an approval opens nothing. */
export async function readShownFile(sql: Sql, approval: Approval, id: string): Promise<FileContent> {
  const isShown = filesOf(approval).some((file) => file.id === id)
  const file = isShown ? await getFile(sql, await readHeader(sql, approval.runId), id) : undefined
  if (file === undefined) throw notFound('file', id)
  return file
}

/** The ids of the files that a decision adds. It may add none that the voter could then read only through it. */
export async function requireAddedFiles(
  sql: Sql,
  voter: Principal,
  approval: Approval,
  { args, value }: Decision,
): Promise<string[]> {
  const shown = new Set(filesOf(approval).map(({ id }) => id))
  const added = referencesIn([args ?? null, value ?? null]).filter(({ id }) => !shown.has(id))
  const ids = added.map(({ id }) => id)
  const readable = await findFiles(sql, fileReaderOf(voter), ids)
  const missing = added.find(({ id }) => !readable.some((file) => file.id === id))
  if (missing === undefined) return ids
  const message = `There is no file ${JSON.stringify(missing.name)} with that id. Upload it first.`
  throw invalid('invalid_decision', [{ path: value === undefined ? 'args' : 'value', message }])
}

/** Only the voter's own files are given, though the voter may be able to read everyone's. */
export function giveToRun({ sql, run }: RunTransaction, voter: Principal, ids: string[]): void {
  handOverFiles(sql, ownershipOf(voter), run, ids)
}
