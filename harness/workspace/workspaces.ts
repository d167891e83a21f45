import { resolve } from 'node:path'
import type { WorkspacesConfig } from '../../core/contract/harness.js'
import { parseDuration } from '../../core/values/duration.js'
import { canonicalJson } from '../../core/values/json.js'
import { Refusal } from '../refusal.js'
import { Checkout } from './checkout.js'
import { loadManifest, type Manifest, saveManifest } from './checkpoint.js'
import type { Environment } from './git.js'
import { allowedSource, type Source } from './source.js'
import type { BlobStore, Used, Workspace, WorkspaceRequest } from './types.js'
import { discard, WorkerFolder } from './worker-folder.js'
import { writeRules } from './write-rules.js'

interface WorkspacesOptions {
  /** Where this worker keeps its copies. Nothing in it has to outlive the process. */
  root: string
  blobsOf(owner: string): BlobStore
  /** The worker's environment. git gets PATH, and for fetching also what finds credentials and proxies. */
  env: Environment
  /** What a relative `repo` is relative to. Default: the working folder. */
  baseFolder?: string
  config?: WorkspacesConfig
}

/** `ref` and `fresh` are what the folder was made from, and what it held then. */
type Local = { checkout: Checkout; repo: string | undefined; ref: string | undefined; fresh: Manifest; usedAt: number }

/** The checkpoint is the workspace; a local folder is only a cache of one. */
export class Workspaces {
  private readonly locals = new Map<string, Local>()
  private readonly queues = new Map<string, Promise<unknown>>()
  private readonly workerFolder: WorkerFolder

  constructor(private readonly options: WorkspacesOptions) {
    this.workerFolder = new WorkerFolder(resolve(options.root))
  }

  /** Runs `action` on the files of a checkpoint. If it throws, or is refused, none of its changes are kept. */
  use<Result>(request: WorkspaceRequest, action: (workspace: Workspace) => Promise<Result>): Promise<Used<Result>> {
    const { id, signal } = request
    return this.inTurn(id, async (stepAside) => {
      signal?.throwIfAborted()
      const { checkout, manifest } = await this.prepare(request)
      signal?.throwIfAborted()
      const rules = writeRules(request.spec.write, request.fence)
      const isCurrent = (): boolean => this.locals.get(id)?.checkout === checkout
      // An action may ignore its signal for ever. It keeps this folder to itself, and the next one gets another.
      const disown = (): void => {
        this.locals.delete(id)
        stepAside()
      }
      signal?.addEventListener('abort', disown, { once: true })
      try {
        const result = await action(checkout.open(rules))
        const saved = await checkout.save(manifest, rules)
        const unchanged = canonicalJson(saved.manifest) === canonicalJson(manifest)
        const checkpoint =
          (unchanged && request.checkpoint) || (await saveManifest(this.options.blobsOf(request.owner), saved.manifest))
        return { result, checkpoint, fingerprint: saved.fingerprint }
      } catch (error) {
        if (isCurrent()) await checkout.restore(manifest).catch(() => isCurrent() && this.locals.delete(id))
        throw error
      } finally {
        signal?.removeEventListener('abort', disown)
        const local = this.locals.get(id)
        if (local?.checkout === checkout) local.usedAt = Date.now()
        else await discard(checkout.home)
      }
    })
  }

  /** The workspaces that have a folder here, and in which nothing is happening. */
  unused(): string[] {
    return [...this.locals.keys()].filter((id) => !this.queues.has(id))
  }

  /** Removes the local folder. Checkpoints stay. */
  release(id: string): Promise<void> {
    return this.inTurn(id, () => this.forget(id))
  }

  /** Removes idle folders, and those that dead workers left. Call it at start and every few minutes. */
  async sweep(): Promise<void> {
    await this.releaseIdle()
    await this.workerFolder.removeAbandoned()
  }

  async releaseIdle(): Promise<void> {
    const idleMs = parseDuration(this.options.config?.idleTimeout) ?? 3_600_000
    for (const [id, { usedAt }] of this.locals) {
      if (!this.queues.has(id) && Date.now() - usedAt >= idleMs) await this.release(id)
    }
  }

  async close(): Promise<void> {
    await Promise.all(this.queues.values())
    this.locals.clear()
    await this.workerFolder.remove()
  }

  private async prepare(request: WorkspaceRequest): Promise<{ checkout: Checkout; manifest: Manifest }> {
    const { config, baseFolder = '.' } = this.options
    const blobs = this.options.blobsOf(request.owner)
    const source = allowedSource(request.spec, config?.repos ?? [], baseFolder)
    const wanted = request.checkpoint === null ? undefined : await loadManifest(blobs, request.checkpoint)
    if (wanted && (wanted.history === null) !== (source === undefined)) {
      throw new Refusal('workspace.repo was added or removed after this workspace was made. Start a new run.')
    }
    const base = wanted?.history?.base
    const local = this.locals.get(request.id)
    const sameStart = wanted ? local?.checkout.baseCommit === base : local?.ref === source?.ref
    if (local && local.repo === source?.repo && sameStart) {
      const manifest = wanted ?? local.fresh
      try {
        await local.checkout.restore(manifest)
        return { checkout: local.checkout, manifest }
      } catch {
        // The folder is damaged or gone. Any other cause comes up again while it is rebuilt.
      }
    }
    await this.forget(request.id)
    return this.build(request, source && { ...source, ref: base ?? source.ref }, wanted)
  }

  private async build(
    { id, owner, signal }: WorkspaceRequest,
    source: Source | undefined,
    wanted: Manifest | undefined,
  ): Promise<{ checkout: Checkout; manifest: Manifest }> {
    const { env, config } = this.options
    const blobs = this.options.blobsOf(owner)
    const maxBytes = (config?.maxSizeMb ?? 512) * 2 ** 20
    const checkout = new Checkout(await this.workerFolder.newFolder(), source, { blobs, env, maxBytes })
    try {
      const fresh = await checkout.create(signal)
      const manifest = wanted ?? fresh
      await checkout.restore(manifest)
      this.locals.set(id, { checkout, repo: source?.repo, ref: source?.ref, fresh, usedAt: Date.now() })
      return { checkout, manifest }
    } catch (error) {
      await discard(checkout.home)
      throw error
    }
  }

  private async forget(id: string): Promise<void> {
    const local = this.locals.get(id)
    this.locals.delete(id)
    if (local) await discard(local.checkout.home)
  }

  /** The next action starts when this one has ended, or has stepped aside. */
  private inTurn<Result>(id: string, action: (stepAside: () => void) => Promise<Result>): Promise<Result> {
    let startNext = (): void => {}
    const done = new Promise<void>((resolve) => {
      startNext = resolve
    })
    const leave = (): void => {
      if (this.queues.get(id) === done) this.queues.delete(id)
      startNext()
    }
    const turn = (this.queues.get(id) ?? Promise.resolve()).then(() => action(leave))
    turn.then(leave, leave)
    this.queues.set(id, done)
    return turn
  }
}
