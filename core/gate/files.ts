import type { Approval } from '../contract/approval.js'
import type { FileReference } from '../contract/file.js'
import { referencesIn } from '../values/file-references.js'

/** The files that an approval puts before whoever reads it. */
export function filesOf({ args, show, earlier, decisions }: Approval): FileReference[] {
  const votes = decisions.flatMap((vote) => [vote.args ?? null, vote.value ?? null])
  return referencesIn([args, show, earlier?.result ?? null, ...votes])
}
