import type { WorkspaceRef } from '../core/computations/workspace-source.js'
import type { Used, Workspace } from '../harness/workspace/types.js'
import { latestCheckpoint } from '../store/checkpoints.js'
import type { RunHeader } from '../store/run-transaction.js'
import type { Services } from './services.js'

export function localWorkspaceId(runId: string, workspace: WorkspaceRef): string {
  return `${runId}/${workspace.id}`
}

export function runOfWorkspace(localId: string): string {
  return localId.slice(0, localId.indexOf('/'))
}

/** Runs `action` on the workspace. `changed` says that the new checkpoint is worth storing. */
type InWorkspace = <T>(action: (workspace: Workspace) => Promise<T>) => Promise<Used<T> & { changed: boolean }>

/** The workspace as the run last left it. Only this step needs Postgres. */
export async function findWorkspace(
  { database, harness }: Services,
  at: { run: RunHeader; workspace: WorkspaceRef; fence?: string[]; signal?: AbortSignal },
): Promise<InWorkspace> {
  const { run, workspace, fence, signal } = at
  const checkpoint = await latestCheckpoint(database, run.id, workspace.id)
  const request = {
    id: localWorkspaceId(run.id, workspace),
    owner: run.origin,
    spec: workspace,
    checkpoint,
    fence,
    signal,
  }
  return async (action) => {
    const used = await harness.workspaces.use(request, action)
    return { ...used, changed: used.checkpoint !== checkpoint }
  }
}
