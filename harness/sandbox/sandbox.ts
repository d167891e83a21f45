import { mkdtemp } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join, resolve } from 'node:path'
import type { SandboxConfig } from '../../core/contract/harness.js'
import { LONGEST_TIMER_MS, parseDuration } from '../../core/values/duration.js'
import { abridge } from '../../core/values/text.js'
import { Refusal } from '../refusal.js'
import { discard } from '../workspace/worker-folder.js'
import { bubblewrapArguments, type Jail, type Mounted } from './bubblewrap.js'
import { type Executable, findProgram } from './programs.js'
import { type CommandResult, type Limits, supervise } from './supervise.js'

interface SandboxHost {
  /** The worker's PATH, on which bubblewrap and the allowed programs are looked up. */
  path: string
  /** Where Belay installs bubblewrap for a host whose PATH has none. */
  bubblewrapFolder: string
  /** Kept from commands even where they lie in a folder that is shown, such as the config's and the data folder. */
  hiddenPaths?: string[]
}

type Command = { argv: string[]; workspace?: Mounted | undefined; signal?: AbortSignal }

type Probe = { bwrap: string; hardened: boolean } | { problem: string }

const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin']
const PROBE_LIMITS: Limits = { timeoutMs: 30_000, maxMemoryBytes: 2 ** 30, maxOutputBytes: 2000 }
/** Linux takes no longer argument. */
const MAX_ARGV_BYTES = 131_000
const REMEDY =
  'The operator has to install bubblewrap (apt install bubblewrap) on a Linux host that allows user namespaces, ' +
  "or set sandbox.isolation to 'none' to run commands unprotected. See docs/security.md."

export class Sandbox {
  readonly commands: readonly string[]
  readonly isolated: boolean
  readonly limits: Limits
  private probed: Promise<Probe> | undefined

  constructor(
    private readonly config: SandboxConfig,
    private readonly host: SandboxHost,
  ) {
    this.commands = config.commands
    this.isolated = config.isolation !== 'none'
    this.limits = {
      timeoutMs: Math.min(parseDuration(config.timeout) ?? 120_000, LONGEST_TIMER_MS),
      maxMemoryBytes: (config.maxMemoryMb ?? 2048) * 2 ** 20,
      maxOutputBytes: config.maxOutputBytes ?? 32_768,
    }
  }

  /** Why commands would be refused on this host, for a warning at start. */
  async problem(): Promise<string | undefined> {
    if (!this.isolated) return undefined
    const probe = await this.probe()
    return 'problem' in probe ? probe.problem : undefined
  }

  /** A command that fails or hits a limit is a result. Without a workspace it runs in an empty folder. */
  async run(command: Command): Promise<CommandResult> {
    const [name = '', ...args] = command.argv
    const program = this.allowedProgram(name)
    if (args.some((arg) => arg.includes('\0')) || Buffer.byteLength(args.join(' ')) > MAX_ARGV_BYTES) {
      throw new Refusal('argv cannot hold a NUL character or more than 128 KB. Write long input to a file.')
    }
    if (!this.isolated) return this.runUnprotected(program, args, command)
    const probe = await this.probe()
    if ('problem' in probe) throw new Refusal(probe.problem)
    const jail = bubblewrapArguments(this.jail(probe.hardened), command.workspace)
    const launch = { file: probe.bwrap, args: [...jail, '--', program.path, ...args], cwd: '/', bubblewrap: true }
    return supervise({ ...launch, env: this.environment('/tmp') }, this.limits, command.signal)
  }

  private async runUnprotected(program: Executable, args: string[], command: Command): Promise<CommandResult> {
    const home = await mkdtemp(join(tmpdir(), 'belay-command-'))
    const launch = { file: program.path, args, cwd: command.workspace?.folder ?? home, bubblewrap: false }
    try {
      return await supervise({ ...launch, env: this.environment(home) }, this.limits, command.signal)
    } finally {
      await discard(home)
    }
  }

  private allowedProgram(name: string): Executable {
    const { commands } = this
    if (!commands.includes(name)) {
      throw new Refusal(
        `${JSON.stringify(abridge(name, 100))} is not an allowed program. argv[0] must be one of: ` +
          `${commands.join(', ') || '(none)'}. Give each argument as its own item; there is no shell.`,
      )
    }
    const program = findProgram(name, this.host.path)
    if (!program) throw new Refusal(`${name} is allowed but is not installed on this worker. Use another program.`)
    return program
  }

  /** The worker's own Node.js comes last, for the many programs that are scripts for it. */
  private programs(): Executable[] {
    return [...this.config.commands, process.execPath].flatMap((name) => findProgram(name, this.host.path) ?? [])
  }

  private environment(home: string): Record<string, string> {
    const used = this.programs().map(({ path }) => dirname(path))
    // In the host's order, so that a name means the same program inside as outside.
    const ordered = this.host.path.split(delimiter).filter((folder) => used.includes(folder))
    const PATH = [...new Set([...ordered, ...used, ...SYSTEM_PATH])].join(delimiter)
    return { PATH, HOME: home, TMPDIR: home, LANG: 'C.UTF-8', ...this.config.env }
  }

  private jail(hardened: boolean): Jail {
    return {
      programs: this.programs(),
      readOnlyPaths: (this.config.readOnlyPaths ?? []).map((path) => resolve(path)),
      hiddenPaths: (this.host.hiddenPaths ?? []).map((path) => resolve(path)),
      scratchBytes: Math.ceil(this.limits.maxMemoryBytes),
      hardened,
    }
  }

  /** Only success is remembered, so that installing bubblewrap needs no restart. */
  private async probe(): Promise<Probe> {
    const attempt = this.probed ?? this.tryBubblewrap()
    this.probed = attempt
    let works = false
    try {
      const probe = await attempt
      works = 'bwrap' in probe
      return probe
    } finally {
      if (!works) this.probed = undefined
    }
  }

  private async tryBubblewrap(): Promise<Probe> {
    const { path, bubblewrapFolder } = this.host
    const bwrap = (findProgram('bwrap', path) ?? findProgram(join(bubblewrapFolder, 'bin', 'bwrap'), path))?.path
    let cause = 'bubblewrap is not installed'
    for (const hardened of [true, false]) {
      if (!bwrap) break
      const args = [...bubblewrapArguments(this.jail(hardened), undefined), '--', process.execPath, '--version']
      const result = await supervise({ file: bwrap, args, cwd: '/', env: {}, bubblewrap: true }, PROBE_LIMITS)
      if (result.exitCode === 0) return { bwrap, hardened }
      cause = result.stderr.trim()
    }
    return { problem: `Commands cannot run, because this worker has no working sandbox (${cause}). ${REMEDY}` }
  }
}
