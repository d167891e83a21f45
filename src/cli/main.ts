import { createRequire } from 'node:module'
import { Argument, Command } from 'commander'
import { SetupError } from '../config/error.js'
import { PARTS, type PartName } from './stack/part-protocol.js'

const { version }: { version: string } = createRequire(import.meta.url)('../../package.json')

// Each command is imported when it runs, so that none waits for another's dependencies.
const program = new Command('belay')
  .description('Durable AI-agent jobs on Temporal.')
  .version(version)
  .showHelpAfterError()

program
  .command('dev')
  .description('run Temporal, Postgres, a worker and the API on this machine')
  .action(async () => (await import('./commands/dev.js')).dev())

program
  .command('api')
  .description('run the HTTP API (needs DATABASE_URL)')
  .action(async () => (await import('./commands/api.js')).api())

program
  .command('worker')
  .description('run a worker (needs DATABASE_URL)')
  .action(async () => (await import('./commands/worker.js')).worker())

program
  .command('dev-part', { hidden: true })
  .addArgument(new Argument('<part>').choices(PARTS))
  .action(async (part: PartName) => (await import('./commands/dev-part.js')).devPart(part))

try {
  await program.parseAsync()
} catch (error) {
  console.error(error instanceof SetupError ? error.message : error)
  process.exitCode = 1
}
// A config file may hold connections or timers that would keep the process alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))))
process.exit()
