import { createRequire } from 'node:module'
import { Command, CommanderError } from 'commander'
import { readSettings } from '../../config/settings.js'
import { EXIT } from '../exit.js'
import { reportFailure } from '../failure.js'
import type { ServerFlags } from '../invocation.js'
import { printable, type Streams, Terminal } from '../terminal.js'
import type { Perform } from './builder.js'
import { addProjectCommands, addQualityCommands } from './project-commands.js'
import { addApprovalCommands, addRunCommands } from './run-commands.js'

const { version }: { version: string } = createRequire(import.meta.url)('belay/package.json')

const EXIT_CODES = `
Exit codes:
  0  done                               3  the run waits for a decision or an event
  1  it failed, or was refused          4  the server cannot be reached
  2  bad flags, arguments or input      5  the key is missing, wrong or not allowed`

/** `env` and `cwd` are this process's own unless they are given. */
type Host = Streams & { env?: NodeJS.ProcessEnv; cwd?: string }

/** Runs one command line and gives its exit code. A command's code is imported only when it runs. */
export async function runCommandLine(args: string[], { stdin, stdout, stderr, env, cwd }: Host): Promise<number> {
  let flags: ServerFlags & { json?: boolean } = { json: args.includes('--json') }
  let terminal = new Terminal({ stdin, stdout, stderr }, { NO_COLOR: '1' }, flags.json === true)
  let code: number = EXIT.ok

  const perform: Perform =
    (work) =>
    async (...given) => {
      const settings = readSettings(env, cwd)
      terminal = new Terminal(terminal.streams, settings.env, flags.json === true)
      const outcome = await work({ settings, terminal, server: flags }, ...given)
      if (typeof outcome === 'number') code = outcome
    }

  const program = new Command('belay')
    .description('Durable AI-agent jobs on Temporal.')
    .version(version)
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({
      writeOut: (text) => stdout.write(text),
      writeErr: (text) => stderr.write(printable(text)),
      outputError: (text) =>
        terminal.error({ code: 'usage', detail: text.trim() }, `${text.trim()}\nAdd --help to see the usage.`),
    })
    .addHelpText('afterAll', EXIT_CODES)
    .hook('preAction', (_, command) => {
      flags = command.opts()
    })
  for (const add of [addProjectCommands, addRunCommands, addApprovalCommands, addQualityCommands]) add(program, perform)

  try {
    await program.parseAsync(args, { from: 'user' })
    return code
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.ok : EXIT.usage
    return reportFailure(terminal, error)
  }
}
