import { type Command, Option } from 'commander'
import { FAILURE_CODES } from '../../core/errors/failure.js'
import { amount, identifier, instant, repeated, wholeNumber, words } from '../input/flags.js'
import type { Invocation } from '../invocation.js'

/** Makes commander's action out of a command's work. Work that gives no exit code has succeeded. */
export type Perform = <Args extends unknown[]>(
  work: (invocation: Invocation, ...args: Args) => Promise<unknown>,
) => (...args: Args) => Promise<void>

export const VALUE = 'JSON, @file (JSON or YAML) or - for standard input'

export function local(parent: Command, name: string, description: string, isDefault = false): Command {
  return parent
    .command(name, { isDefault })
    .description(description)
    .option('--json', 'print the result as JSON, and ask nothing')
}

/** A command that calls the API. */
export function remote(parent: Command, name: string, description: string, isDefault = false): Command {
  return local(parent, name, description, isDefault)
    .option('--url <url>', "the API's address (default: BELAY_URL, else the belay dev of this folder)")
    .option('--key <key>', 'an API key (default: BELAY_KEY, which other users cannot see)')
}

export function onRun(parent: Command, name: string, description: string): Command {
  return remote(parent, name, description).argument('<run>', "the run's id, or the start of it", identifier)
}

export function paged(command: Command): Command {
  return command
    .option('--limit <n>', 'how many to list', wholeNumber(1, 500), 50)
    .option('--after <cursor>', 'where the previous page ended')
}

/** The flags that choose runs. */
export function filtered(command: Command): Command {
  return command
    .option('--search <words>', 'in the input, output, error or metadata, or the start of the id', words)
    .option('--metadata <name=value>', 'only those whose metadata has this value (repeatable)', repeated)
    .option('--graph <name>', 'only those of this graph', identifier)
    .option('--graph-version <version>', 'only those of this version', identifier)
    .option('--thread <name>', 'only those of this thread')
    .option('--tenant <name>', 'only those of this tenant', identifier)
    .option('--owner <owner>', 'only those of this owner, such as key:shop or tenant:acme/user:u-17', identifier)
    .addOption(new Option('--code <code>', 'only those with this error').choices(FAILURE_CODES))
    .option('--group <id>', 'only those of this group of failures, as belay failures lists them', identifier)
    .option('--from <time>', 'only those submitted at or after this local date or time', instant)
    .option('--to <time>', 'only those submitted before it', instant)
}

export function waiting(command: Command): Command {
  return command.option('--wait', 'at a gate, neither ask nor exit: wait for others to decide')
}

export function following(command: Command): Command {
  return waiting(command).addOption(new Option('-d, --detach', "print the run's id and return").conflicts('wait'))
}

export function budgeted(command: Command): Command {
  return command
    .option('--budget-usd <amount>', 'the most that the run may cost in all', amount)
    .option('--budget-tokens <n>', 'the most tokens that it may use in all', wholeNumber(1))
    .option('--budget-time <duration>', 'the longest that it may work, such as 10m')
}
