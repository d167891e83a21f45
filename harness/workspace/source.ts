import { resolve } from 'node:path'
import picomatch from 'picomatch'
import { Refusal } from '../refusal.js'
import type { WorkspaceSpec } from './types.js'

export type Source = { repo: string; ref: string }

/** As git sees it: a colon before the first slash makes a URL. */
const REMOTE = /^[^/]*:/
/** These could make a URL match a glob and yet lead somewhere else. */
const MISLEADING = /\.\.|[%#?\\\s]/
/** No option, refspec or revision expression. */
const REF = /^[\p{L}\p{N}_][\p{L}\p{N}_./@+#=,-]*$/u

/** The repository and ref that a spec asks for, if the operator allows them. */
export function allowedSource(spec: WorkspaceSpec, allowed: string[], baseFolder: string): Source | undefined {
  if (spec.repo === undefined) {
    if (spec.ref !== undefined) throw new Refusal('workspace.ref needs a workspace.repo.')
    return undefined
  }
  const locate = (repo: string): string => (REMOTE.test(repo) ? repo : resolve(baseFolder, repo))
  const repo = locate(spec.repo)
  const globsApply = !REMOTE.test(repo) || !MISLEADING.test(repo)
  const listed = allowed.map(locate).some((entry) => entry === repo || (globsApply && picomatch.isMatch(repo, entry)))
  if (!listed || spec.repo === '' || repo.includes('\0')) {
    const list = allowed.map(withoutCredentials).join(', ') || 'none'
    throw new Refusal(
      `The repository ${withoutCredentials(spec.repo)} is not in workspaces.repos of the config. Allowed: ${list}.`,
    )
  }
  const ref = spec.ref ?? 'HEAD'
  if (!REF.test(ref) || ref.includes('..')) {
    throw new Refusal(`workspace.ref must be a branch, a tag or a full commit id, not ${JSON.stringify(ref)}.`)
  }
  return { repo, ref }
}

export function withoutCredentials(text: string): string {
  return text.replace(/:\/\/[^/\s]*@/g, '://')
}
