import { execFile } from 'node:child_process'
import { cp, rm } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { defineConfig, defineTool, z } from 'belay'

const { BELAY_HOME, BELAY_MODEL, REVIEWER_MODEL, OPENAI_API_KEY, OPENAI_BASE_URL } = process.env
const SHOPS = resolve(BELAY_HOME || '.belay', 'shops')
const IDENTITY = ['-c', 'user.name=Belay', '-c', 'user.email=belay@example.com', '-c', 'commit.gpgSign=false']

const BUGS = [
  { report: 'The docs give the wrong amount for free shipping.', test: 'test/docs.test.js' },
  { report: 'Expired sessions are still accepted.', test: 'test/auth.test.js' },
  { report: 'The migration to cents turns $19.99 into 1998.', test: 'test/migration.test.js' },
]

async function git(repo: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)('git', ['-C', repo, ...IDENTITY, ...args])).stdout
}

const createShop = defineTool({
  name: 'create_shop',
  description: 'Makes a new git repository of the example shop, and lists its open bugs.',
  input: z.object({}),
  risk: 'reversible',
  idempotent: true,
  async run(_args, { runId }) {
    const repo = join(SHOPS, runId)
    await rm(repo, { recursive: true, force: true })
    await cp(fileURLToPath(new URL('shop', import.meta.url)), repo, { recursive: true })
    await git(repo, 'init', '--initial-branch', 'main')
    await git(repo, 'add', '--all')
    await git(repo, 'commit', '--message', 'Open the shop')
    return { repo, bugs: BUGS }
  },
})

const merge = defineTool({
  name: 'merge',
  description: "Merges a commit that fixes the reported bug into the shop's main branch. git revert undoes it.",
  input: z.object({
    repo: z.string().refine((repo) => dirname(resolve(repo)) === SHOPS, 'is not a shop of this example'),
    report: z.string(),
    commit: z.string().regex(/^[0-9a-f]{40}$/),
    paths: z.array(z.string()),
    diff: z.string(),
  }),
  risk: 'reversible',
  idempotent: true,
  concurrency: 1,
  async run({ repo, commit, paths }, { workspace }) {
    if (workspace === undefined) throw new Error('This graph has no workspace.')
    await git(repo, 'fetch', workspace, commit)
    // The policies judged `paths`, so no other graph may get a commit through by leaving some out.
    const changed = await git(repo, 'diff', '--name-only', '--no-renames', '-z', `main...${commit}`)
    const unlisted = changed.split('\0').filter((path) => path !== '' && !paths.includes(path))
    if (unlisted.length > 0) {
      throw Object.assign(new Error(`The commit also changes ${unlisted.join(', ')}.`), { retryable: false })
    }
    await git(repo, 'merge', '--no-edit', commit).catch(async (error: unknown) => {
      await git(repo, 'reset', '--merge')
      throw error
    })
    return { merged: commit }
  },
})

const reviewer = REVIEWER_MODEL || BELAY_MODEL

export default defineConfig({
  // The model `default` comes from BELAY_MODEL, with OPENAI_API_KEY or OPENAI_BASE_URL.
  models: reviewer
    ? { reviewer: { model: reviewer, apiKey: OPENAI_API_KEY || undefined, baseUrl: OPENAI_BASE_URL || undefined } }
    : {},
  tools: [createShop, merge],
  policies: [
    { tool: 'merge', if: "args.paths.exists(path, !path.startsWith('docs/'))", gate: { risk: 'costly' } },
    {
      tool: 'merge',
      if: "args.paths.exists(path, path.startsWith('migrations/'))",
      gate: { risk: 'irreversible', title: 'Merge a change to a migration' },
    },
  ],
  workspaces: { repos: [join(SHOPS, '*')] },
  sandbox: { commands: ['node'] },
  graphs: './graphs',
})
