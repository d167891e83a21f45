import { posix } from 'node:path'
import { Refusal } from '../refusal.js'
import { resolveInside } from './paths.js'
import type { Repository } from './repository.js'
import { changedPaths, type Scan, sameEntry, type Tree } from './tree.js'
import type { WriteRules } from './write-rules.js'

interface Review {
  folder: string
  repository: Repository | undefined
  base: Tree
  before: Tree
  after: Scan
  rules: WriteRules
}

const MAX_NAMED = 10

/** The tree to keep after a call. Refuses the call if it changed what it may not. */
export async function reviewChanges({ folder, repository, base, before, after, rules }: Review): Promise<Tree> {
  if (after.removedGitPaths.length > 0) {
    throw refusal(after.removedGitPaths, 'Nothing named .git may be written. Use git_diff and git_commit.')
  }
  const changed = changedPaths(before, after.tree)
  if (changed.length === 0) return before

  // Tests leave caches and reports behind. Where git ignores them they are dropped, and the call stands.
  const outside = changed.filter((path) => !rules.allows(path))
  const added = outside.filter((path) => !before.has(path))
  const litter = (added.length > 0 && (await repository?.ignored(added))) || new Set<string>()
  const holdsContent = (path: string): boolean =>
    [before, after.tree].some((tree) => (tree.get(path)?.kind ?? 'folder') !== 'folder')
  const forbidden = outside.filter((path) => !litter.has(path) && holdsContent(path))
  if (forbidden.length > 0) throw refusal(forbidden, rules.summary)

  const kept: Tree = new Map()
  for (const [path, entry] of after.tree) {
    if (litter.has(path)) continue
    kept.set(path, entry)
    for (let parent = posix.dirname(path); parent !== '.' && !kept.has(parent); parent = posix.dirname(parent)) {
      kept.set(parent, { kind: 'folder' })
    }
  }

  const escaping = await escapingLinks(folder, base, kept)
  if (escaping.length > 0) throw refusal(escaping, 'A symbolic link must be relative and stay inside the workspace.')
  return kept
}

/** The operator's own tools open these files without Belay's checks. Any change can redirect a link, so all are tried. */
async function escapingLinks(folder: string, base: Tree, tree: Tree): Promise<string[]> {
  const escaping: string[] = []
  for (const [path, entry] of tree) {
    if (entry.kind !== 'link' || sameEntry(entry, base.get(path))) continue
    await resolveInside(folder, path).catch(() => escaping.push(path))
  }
  return escaping
}

function refusal(paths: string[], rule: string): Refusal {
  const more = paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : ''
  const named = `${paths.slice(0, MAX_NAMED).join(', ')}${more}`
  return new Refusal(`This call changed ${named}, which is not allowed, so all of its changes were undone. ${rule}`)
}
