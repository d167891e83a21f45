import { statSync } from 'node:fs'
import { basename, extname, resolve } from 'node:path'
import { isJsonObject, type Json, own } from '../../core/values/json.js'
import { type BelayClient, BelayError } from '../../sdk/client.js'
import { connect } from '../connect.js'
import { type ExitCode, UsageError } from '../exit.js'
import { type FollowFlags, follow } from '../follow/follow.js'
import { readObject, readValue } from '../input/data.js'
import { fieldOf, propertyOf, typedBy } from '../input/fields.js'
import { type BudgetFlags, budgetOf } from '../input/run-flags.js'
import { readBytes } from '../input/text-file.js'
import type { Invocation } from '../invocation.js'

type InputFlags = { input?: string; set?: string[]; file?: string[] }
type Flags = FollowFlags &
  BudgetFlags &
  InputFlags & { graphVersion?: string; thread?: string; metadata?: string; idempotencyKey?: string }
type Target = { graph: string; version?: string }

/** The types that models and the built-in tools treat specially. */
const MEDIA_TYPES: Record<string, string> = {
  '.csv': 'text/csv',
  '.gif': 'image/gif',
  '.html': 'text/html',
  '.jpeg': 'image/jpeg',
  '.jpg': 'image/jpeg',
  '.json': 'application/json',
  '.md': 'text/markdown',
  '.pdf': 'application/pdf',
  '.png': 'image/png',
  '.txt': 'text/plain',
  '.webp': 'image/webp',
}

/** A file is saved first. A graph's name may hold dots, so it takes a file that exists, a path or `.yaml` to be one. */
async function targetOf(client: BelayClient, { settings, terminal }: Invocation, given: Target): Promise<Target> {
  const path = resolve(settings.cwd, given.graph)
  const isFile = extname(path) !== '' && statSync(path, { throwIfNoEntry: false })?.isFile()
  if (!isFile && !/\/|\.ya?ml$/i.test(given.graph)) return given
  if (given.version !== undefined) throw new UsageError("--graph-version goes with a graph's name, not with a file.")
  const [{ outermost, problemLines, readGraphFiles }, { uploadGraph }] = await Promise.all([
    import('../project/graph-files.js'),
    import('../project/upload.js'),
  ])
  const graphs = await readGraphFiles([path], settings.cwd)
  const choices = outermost(graphs)
  if (choices.length > 1)
    throw new UsageError(
      `${given.graph} exports ${choices.join(', ')}. Make one its default export, or run it by name.`,
    )
  // Subgraphs come first, so the last is the one to run.
  let target = given
  for (const graph of graphs) {
    const saved = await uploadGraph(client, graph)
    if (!saved.version) throw new UsageError(problemLines(saved).join('\n'))
    for (const line of problemLines(saved)) terminal.note(line, 'yellow')
    target = { graph: saved.name, version: saved.version }
  }
  return target
}

/** A graph that is not there is left for the submission to refuse, which suggests another name. */
async function inputSchemaOf(client: BelayClient, { graph, version }: Target): Promise<Json | undefined> {
  try {
    return (await client.getGraph(graph, { version })).definition.input
  } catch (error) {
    if (error instanceof BelayError && error.code === 'not_found') return undefined
    throw error
  }
}

async function inputOf(client: BelayClient, invocation: Invocation, target: Target, flags: InputFlags): Promise<Json> {
  const { input, set = [], file = [] } = flags
  const base = input === undefined ? {} : await readValue(input, '--input', invocation)
  if (set.length + file.length === 0) return base
  if (!isJsonObject(base)) throw new UsageError('--set and --file add fields, so --input has to be an object.')

  const schema = await inputSchemaOf(client, target)
  const split = (pairs: string[], flag: string): [string, string][] =>
    pairs.map((pair) => fieldOf(pair, flag, schema, Object.keys(base)))
  const fields = new Map(Object.entries(base))
  for (const [name, text] of split(set, '--set')) {
    fields.set(name, typedBy(propertyOf(schema, name), text, `--set ${name}`))
  }
  for (const [name, path] of split(file, '--file')) {
    const about = { name: basename(path), type: own(MEDIA_TYPES, extname(path).toLowerCase()) }
    fields.set(name, await client.uploadFile(await readBytes(path, invocation.settings.cwd), about))
  }
  return Object.fromEntries(fields)
}

export async function run(invocation: Invocation, graph: string, flags: Flags): Promise<ExitCode> {
  const client = connect(invocation)
  const { thread, idempotencyKey } = flags
  if (idempotencyKey !== undefined && !/^[ -~]+$/.test(idempotencyKey)) {
    throw new UsageError('--idempotency-key has to be printable ASCII, and not empty.')
  }
  const metadata = flags.metadata === undefined ? undefined : await readObject(flags.metadata, '--metadata', invocation)
  const target = await targetOf(client, invocation, { graph, version: flags.graphVersion })
  const input = await inputOf(client, invocation, target, flags)
  const started = await client.submit(
    { ...target, input, thread, metadata, budget: budgetOf(flags) },
    { idempotencyKey },
  )
  return follow(client, invocation.terminal, started, flags)
}
