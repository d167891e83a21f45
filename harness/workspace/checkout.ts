import { chmod, mkdir, readFile, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { errorCode } from '../../core/errors/thrown.js'
import { Refusal } from '../refusal.js'
import type { Manifest, StoredEntry } from './checkpoint.js'
import type { Environment } from './git.js'
import { resolveInside } from './paths.js'
import { Repository } from './repository.js'
import { reviewChanges } from './review.js'
import type { Source } from './source.js'
import { changedPaths, fingerprintOf, removeAll, type Scan, Scanner, sameEntry, type Tree } from './tree.js'
import type { BlobStore, Workspace, WorkspaceRepository } from './types.js'
import type { WriteRules } from './write-rules.js'

type CheckoutOptions = { blobs: BlobStore; env: Environment; maxBytes: number }

/** One workspace's folder on this worker: brings it to a manifest, and makes a manifest of it. */
export class Checkout {
  readonly folder: string
  baseCommit: string | undefined
  private readonly scanner: Scanner
  private readonly repository: Repository | undefined
  private base: Tree = new Map()
  private baseBytes = 0

  constructor(
    readonly home: string,
    private readonly source: Source | undefined,
    private readonly options: CheckoutOptions,
  ) {
    this.folder = join(home, 'files')
    this.scanner = new Scanner(this.folder, source !== undefined)
    this.repository = source && new Repository(this.folder, options.env)
  }

  /** Creates the folder, and returns the manifest of a workspace in which nothing has happened yet. */
  async create(signal: AbortSignal | undefined): Promise<Manifest> {
    await mkdir(this.folder)
    if (!this.repository || !this.source) return { version: 1, history: null, changes: [] }
    const base = await this.repository.checkOut(this.source, signal)
    const { tree, bytes } = await this.scanner.scan()
    // The worker's umask must not show as a difference between workers.
    for (const entry of tree.values()) if (entry.kind === 'file') entry.mode = entry.mode & 0o100 ? 0o755 : 0o644
    this.base = tree
    this.baseBytes = bytes
    this.baseCommit = base
    return { version: 1, history: { base, head: base, packs: [] }, changes: [] }
  }

  async restore(manifest: Manifest): Promise<void> {
    const { tree } = await this.scan()
    await this.rewrite(tree, this.treeOf(manifest), manifest)
    if (manifest.history) await this.repository?.restoreHistory(manifest.history, this.options.blobs)
  }

  /** Stores what changed since `previous`, unless the rules forbid it. */
  async save(previous: Manifest, rules: WriteRules): Promise<{ manifest: Manifest; fingerprint: string }> {
    const { folder, repository, base } = this
    const after = await this.scan()
    const kept = await reviewChanges({ folder, repository, base, before: this.treeOf(previous), after, rules })
    await this.rewrite(after.tree, kept, previous)

    const stored = new Map(previous.changes)
    const changes: Manifest['changes'] = []
    for (const path of changedPaths(base, kept)) {
      const entry = kept.get(path)
      const known = stored.get(path)
      if (known && sameEntry(known, entry)) changes.push([path, known])
      else if (entry?.kind !== 'file') changes.push([path, entry ?? null])
      else changes.push([path, { ...entry, blob: await this.options.blobs.put(await readFile(join(folder, path))) }])
    }
    const history = previous.history && (await repository?.saveHistory(previous.history, this.options.blobs))
    return { manifest: { version: 1, history: history ?? null, changes }, fingerprint: fingerprintOf(kept) }
  }

  open(rules: WriteRules): Workspace {
    const { folder } = this
    return {
      folder,
      repository: this.openRepository(),
      pathToRead: async (path) => join(folder, await resolveInside(folder, path)),
      async pathToWrite(path, options) {
        const resolved = await resolveInside(folder, path, options?.follow)
        if (resolved === '') throw new Refusal('That path is the workspace itself. Name a file in it.')
        if (!rules.allows(resolved)) throw new Refusal(`You may not change ${resolved}. ${rules.summary}`)
        return join(folder, resolved)
      },
    }
  }

  private openRepository(): WorkspaceRepository | undefined {
    const { repository, baseCommit } = this
    if (!repository || !baseCommit) return undefined
    // git would enter a nested repository and obey its config.
    const safely = async <Result>(action: () => Promise<Result>): Promise<Result> => {
      const [planted] = (await this.scan()).removedGitPaths
      if (planted) throw new Refusal(`Nothing named .git may be written, and ${planted} was.`)
      return action()
    }
    return {
      gitFolder: repository.gitFolder,
      diff: (maxBytes) => safely(() => repository.diff(baseCommit, maxBytes)),
      commit: (message) => safely(() => repository.commit(message)),
    }
  }

  private async scan(): Promise<Scan> {
    const scan = await this.scanner.scan(this.baseBytes + this.options.maxBytes).catch((error: unknown) => {
      if (errorCode(error) !== 'ENAMETOOLONG') throw error
      throw new Refusal('The folders are nested too deeply, so none of these changes were kept.')
    })
    if (await this.repository?.mendLink()) scan.removedGitPaths.push('.git')
    return scan
  }

  private treeOf({ changes }: Manifest): Tree {
    const tree = new Map(this.base)
    for (const [path, entry] of changes) {
      if (entry) tree.set(path, entry)
      else tree.delete(path)
    }
    return tree
  }

  /** All removals come first, and only of paths that the scan saw, so that nothing is reached through a link. */
  private async rewrite(found: Tree, wanted: Tree, manifest: Manifest): Promise<void> {
    const paths = changedPaths(found, wanted)
    for (const path of paths) if (found.has(path)) await removeAll(join(this.folder, path))

    const stored = new Map<string, StoredEntry | null>(manifest.changes)
    const fromBase: string[] = []
    for (const path of paths) {
      const entry = stored.get(path) ?? wanted.get(path)
      const file = join(this.folder, path)
      if (!entry || !wanted.has(path)) continue
      if (entry.kind === 'folder') await mkdir(file)
      else if (entry.kind === 'link') await symlink(entry.target, file)
      else if ('blob' in entry) await writeFile(file, await this.options.blobs.get(String(entry.blob)), { flag: 'wx' })
      else fromBase.push(path)
    }
    if (fromBase.length > 0) await this.repository?.restoreBaseFiles(fromBase)
    for (const path of paths) {
      const entry = wanted.get(path)
      if (entry?.kind === 'file') await chmod(join(this.folder, path), entry.mode)
    }
  }
}
