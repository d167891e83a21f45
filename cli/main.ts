import { errorCode } from '../core/errors/thrown.js'
import { runCommandLine } from './program/program.js'

const { stdin, stdout, stderr } = process
const args = process.argv.slice(2)
const [command = ''] = args
const isServer = ['dev', 'dev-part', 'api', 'worker'].includes(command)

if (!isServer) {
  stdout.on('error', (error) => {
    if (errorCode(error) !== 'EPIPE') process.exit(1)
    // Nobody is reading any more, as in `belay events … | head`. Other commands go on, for their exit code is their verdict.
    if (command === 'events') process.exit(0)
  })
}

process.exitCode = await runCommandLine(args, { stdin, stdout, stderr })
// A config file may hold connections or timers that would keep the process alive.
await Promise.all([stdout, stderr].map((stream) => new Promise((flushed) => stream.write('', flushed))))
process.exit()
