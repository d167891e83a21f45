import { dirname, join } from 'node:path'
import type { Dispatcher } from 'undici'
import { functionsOf } from '../core/compile/built-graphs.js'
import type { Config } from '../core/contract/config.js'
import { Browser } from './browser/browser.js'
import type { SessionStorage } from './browser/saved.js'
import { builtinTools } from './builtin/builtin-tools.js'
import { describeSkills, loadSkills } from './builtin/skills.js'
import { openDispatcher } from './http/dispatcher.js'
import { connectMcp } from './mcp/mcp.js'
import type { Redactor } from './redaction/redactor.js'
import { Sandbox } from './sandbox/sandbox.js'
import { Toolbox } from './tools/toolbox.js'
import type { BlobStore } from './workspace/types.js'
import { Workspaces } from './workspace/workspaces.js'

interface Host {
  cwd: string
  home: string
  bubblewrapFolder: string
  env: Record<string, string>
  redactor: Redactor
  blobsOf(owner: string): BlobStore
  browserSessions: SessionStorage
  onServerOutput(server: string, text: string): void
}

/** The outside world, as one worker reaches it. */
export interface Harness {
  toolbox: Toolbox
  workspaces: Workspaces
  sandbox: Sandbox | undefined
  browser: Browser | undefined
  redactor: Redactor
  /** Sends requests through the proxy that the environment names, if any. */
  dispatcher: Dispatcher
  /** For the instructions of agents that can load skills. */
  skillList: string
  close(): Promise<void>
}

export function openHarness(config: Config, host: Host): Harness {
  const { home, bubblewrapFolder, env, redactor } = host
  const baseFolder = config.file === undefined ? host.cwd : dirname(config.file)
  const sandbox =
    config.sandbox &&
    new Sandbox(config.sandbox, { path: env.PATH ?? '', bubblewrapFolder, hiddenPaths: [baseFolder, home] })
  const browser = config.browser && new Browser(config.browser, { env, storage: host.browserSessions })
  const dispatcher = openDispatcher(env)
  const skills = loadSkills(config.skills)
  const mcp = connectMcp(config.mcp, { onStderr: host.onServerOutput, dispatcher })
  const workspaces = new Workspaces({
    root: join(home, 'workspaces'),
    env,
    baseFolder,
    blobsOf: host.blobsOf,
    config: config.workspaces,
  })
  const toolbox = new Toolbox(
    config.tools,
    builtinTools(config, { sandbox, browser, skills, holdsSecret: redactor.holdsSecret }),
    mcp,
    functionsOf(config.graphs),
  )
  const close = async (): Promise<void> =>
    void (await Promise.all([mcp.close(), workspaces.close(), browser?.close(), dispatcher.destroy()]))
  return { toolbox, workspaces, sandbox, browser, redactor, dispatcher, skillList: describeSkills(skills), close }
}
