import { type Command, Option } from 'commander'
import { identifier, instant, repeated, wholeNumber } from '../input/flags.js'
import type { Invocation } from '../invocation.js'
import { budgeted, filtered, following, onRun, type Perform, paged, remote, VALUE, waiting } from './builder.js'

const reading = (): Promise<typeof import('../commands/runs.js')> => import('../commands/runs.js')
const steering = (): Promise<typeof import('../commands/steer.js')> => import('../commands/steer.js')
const undoing = (): Promise<typeof import('../commands/effects.js')> => import('../commands/effects.js')
const deciding = (): Promise<typeof import('../commands/approvals.js')> => import('../commands/approvals.js')

const DRY_RUN = 'only say which nodes would be kept and which would run'
const CONTROLS = [
  ['cancel', 'cancel a run, its calls in flight and its open gates'],
  ['pause', 'let calls in flight finish, and start no more'],
  ['resume', 'go on with a paused run'],
] as const

export function addRunCommands(program: Command, perform: Perform): void {
  const performOnRun = <Args extends unknown[]>(
    work: (invocation: Invocation, id: string, ...args: Args) => Promise<unknown>,
  ): ((id: string, ...args: Args) => Promise<void>) =>
    perform(async (call, id: string, ...args: Args) =>
      work(call, await (await import('../run-id.js')).completeRunId(call, id), ...args),
    )

  program.commandsGroup('Runs:')
  budgeted(following(remote(program, 'run', 'start a run, show its progress, and ask at its gates')))
    .argument('<graph>', "a saved graph's name, or a file to save first", identifier)
    .option('-i, --input <value>', `the input: ${VALUE}`)
    .option('-s, --set <name=value>', "one field of the input, typed by the graph's schema (repeatable)", repeated)
    .option('--file <name=path>', 'upload a file, as one field of the input (repeatable)', repeated)
    .option('--graph-version <version>', 'a saved version (default: the live one)')
    .option('--thread <name>', 'runs of one thread take turns and share memory')
    .option('--metadata <value>', 'an object to keep with the run, given like --input')
    .option('--idempotency-key <key>', 'the same key gives the same run')
    .action(perform(async (call, graph, flags) => (await import('../commands/run.js')).run(call, graph, flags)))
  paged(filtered(remote(program, 'runs', 'list or find runs, newest first, or show one')))
    .argument('[run]', 'the run to show, by its id or the start of it', identifier)
    .option('--status <list>', 'only these, such as waiting,failed')
    .addOption(
      new Option('--purpose <purpose>', 'only those that Belay has started for this').choices(['trial', 'lesson']),
    )
    .action(perform(async (call, id, flags) => (await reading()).runs(call, id, flags)))
  paged(filtered(remote(program, 'failures', 'group failed runs by their cause, largest first'))).action(
    perform(async (call, flags) => (await reading()).failures(call, flags)),
  )
  waiting(onRun(program, 'watch', 'follow a run as belay run does')).action(
    performOnRun(async (call, id, flags) => (await reading()).watch(call, id, flags)),
  )
  onRun(program, 'events', "print a run's events (with --json, one object a line)")
    .option('-f, --follow', 'go on until the run ends')
    .option('--after <seq>', 'start after this event', wholeNumber(0))
    .action(performOnRun(async (call, id, flags) => (await reading()).events(call, id, flags)))
  paged(onRun(program, 'calls', "list a run's model calls, or show what one was sent and replied"))
    .argument('[call]', 'the call to show', identifier)
    .option('--node <path>', 'only those of this node', identifier)
    .option('--body', "print only the call's body, as it was sent")
    .action(
      performOnRun(async (call, id, callId, flags) =>
        (await import('../commands/calls.js')).calls(call, id, callId, flags),
      ),
    )
  budgeted(following(onRun(program, 'retry', 'go on with a failed run from what failed')))
    .option('--dry-run', DRY_RUN)
    .action(performOnRun(async (call, id, flags) => (await steering()).retry(call, id, flags)))
  filtered(remote(program, 'retry-all', 'retry the failed runs that match a filter'))
    .option('--reason <reason>', "those with this error's reason, such as unavailable", identifier)
    .option('--since <time>', 'those that failed at or after this local date or time', instant)
    .option('--until <time>', 'those that failed before it (default: now)', instant)
    .option('--overrule', 'also those that a person rejected or had undone')
    .option('--dry-run', 'only list them')
    .action(perform(async (call, flags) => (await import('../commands/retry-all.js')).retryAll(call, flags)))
  following(onRun(program, 'fork', 'start a new run that reuses what lies upstream of a node'))
    .requiredOption('--from <node>', 'the node to run again')
    .option('-i, --input <value>', `another input: ${VALUE}`)
    .option('--graph-version <version>', 'a saved version, or latest (default: the same one)')
    .addOption(
      new Option('--effects <answer>', 'for effects that may no longer stand (default: ask a person)').choices([
        'reuse',
        'repeat',
      ]),
    )
    .option('--continue-thread', "make it its thread's latest run (default: it only reads the thread)")
    .option('--dry-run', DRY_RUN)
    .action(performOnRun(async (call, id, flags) => (await steering()).fork(call, id, flags)))
  paged(onRun(program, 'effects', 'list what a run has done to the world, and what still stands')).action(
    performOnRun(async (call, id, flags) => (await undoing()).effects(call, id, flags)),
  )
  following(onRun(program, 'undo', 'take back the effects of a run that has ended, newest first'))
    .option('--dry-run', 'only say what would be undone and what would stand')
    .action(performOnRun(async (call, id, flags) => (await undoing()).undo(call, id, flags)))
  for (const [name, description] of CONTROLS) {
    onRun(program, name, description).action(
      performOnRun(async (call, id) => (await steering()).control(call, name, id)),
    )
  }
  onRun(program, 'signal', 'send an event to a wait node')
    .argument('<event>', "the event's name", identifier)
    .option('--data <value>', `its data: ${VALUE}`)
    .action(performOnRun(async (call, id, name, flags) => (await steering()).signal(call, id, name, flags)))
}

export function addApprovalCommands(program: Command, perform: Perform): void {
  program.commandsGroup('Approvals:')
  paged(remote(program, 'approvals', 'list approvals, or show one in full'))
    .argument('[approval]', 'the approval to show', identifier)
    .option('--mine', 'only those that wait for your vote')
    .option('--decided', 'only those that you have voted on, with dates and order by your vote')
    .option('--run <id>', 'only those of this run', identifier)
    .option('--graph <name>', 'only those of this graph', identifier)
    .option('--tenant <name>', 'only those of this tenant', identifier)
    .option('--search <words>', 'in the title, tool, node, arguments or what is shown')
    .option('--since <time>', 'from this local date or time on, such as 2031-04-09', instant)
    .option('--until <time>', 'before this local date or time', instant)
    .addOption(
      new Option('--order <first>', 'which come first (default: oldest, or newest with --decided)').choices([
        'oldest',
        'newest',
      ]),
    )
    .option('--status <status>', 'such as approved, rejected or all (default: pending, or all with --decided)')
    .option('--kind <kind>', 'tool, review, question, escalation, outcome or repeat')
    .action(perform(async (call, id, flags) => (await deciding()).approvals(call, id, flags)))
  remote(program, 'approve', 'approve, with or without changes, or answer')
    .argument('<approval>', "the approval's id", identifier)
    .addOption(
      new Option('--args <value>', `edit: run with these arguments: ${VALUE}`).conflicts(['set', 'value', 'text']),
    )
    .addOption(
      new Option('-s, --set <name=value>', 'edit: change one argument (repeatable)')
        .argParser(repeated)
        .conflicts(['value', 'text']),
    )
    .addOption(new Option('--value <value>', `respond with this value: ${VALUE}`).conflicts('text'))
    .option('--text <text>', 'respond with this text')
    .addOption(
      new Option('--earlier', 'take the result of the same call made before').conflicts([
        'args',
        'set',
        'value',
        'text',
      ]),
    )
    .option('--seen <fingerprint>', 'decide only on the arguments that belay approvals showed with this', identifier)
    .option('-m, --comment <text>', 'a remark, which an escalated agent gets as feedback')
    .action(perform(async (call, id, flags) => (await deciding()).approve(call, id, flags)))
  remote(program, 'reject', 'refuse a call or a result, or decline to answer')
    .argument('<approval>', "the approval's id", identifier)
    .option('-m, --comment <text>', 'why, which is the feedback if the work is sent back')
    .action(perform(async (call, id, flags) => (await deciding()).reject(call, id, flags)))
}
