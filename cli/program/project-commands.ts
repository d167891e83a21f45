import { Argument, type Command, Option } from 'commander'
import { PARTS, type PartName } from '../dev/part-protocol.js'
import { identifier, share, wholeNumber } from '../input/flags.js'
import { local, type Perform, paged, remote } from './builder.js'

const PATHS = "graph files or folders (default: the config's graphs folder)"
const SEEN = 'only if it is still as belay lessons showed it with this'
const TEXT = "a revision's number, a version, live, or file for its file's text"

export function addProjectCommands(program: Command, perform: Perform): void {
  program.commandsGroup('Projects and servers:')
  local(program, 'init', 'create a small working project')
    .argument('[folder]', 'where (default: here)')
    .option('--yaml', 'write its graphs in YAML, not in TypeScript')
    .action(perform(async (call, folder, flags) => (await import('../commands/init.js')).init(call, folder, flags)))
  local(program, 'dev', 'run Temporal, Postgres, a worker, the API and the console here')
    .option('--no-reload', 'do not reload the config and the graphs when their files change')
    .action(perform(async (call, flags) => (await import('../commands/dev.js')).dev(call, flags)))
  local(program, 'api', 'run the HTTP API and the console (needs DATABASE_URL)').action(
    perform(async (call) => (await import('../commands/serve.js')).api(call)),
  )
  local(program, 'worker', 'run a worker (needs DATABASE_URL)').action(
    perform(async (call) => (await import('../commands/serve.js')).worker(call)),
  )
  remote(program, 'doctor', 'check this machine, the project and the server, and say what to put right')
    .option('--models', 'make a few small, paid calls to each model, and say what works')
    .action(
      perform(async (call, flags: { models?: boolean }) => (await import('../commands/doctor.js')).doctor(call, flags)),
    )
  program
    .command('dev-part', { hidden: true })
    .addArgument(new Argument('<part>').choices(PARTS))
    .action(perform(async (call, part: PartName) => (await import('../commands/dev-part.js')).devPart(call, part)))

  program.commandsGroup('Graphs:')
  local(program, 'validate', 'check graph files, without a server')
    .argument('[paths...]', PATHS)
    .option('--mermaid', 'print each graph as a Mermaid diagram')
    .option('--strict', 'fail on warnings too')
    .action(
      perform(async (call, paths, flags) => (await import('../commands/validate.js')).validate(call, paths, flags)),
    )
  remote(program, 'push', 'save graph files on the server')
    .argument('[paths...]', PATHS)
    .option('--force', 'also where that undoes an edit or a restore made on the server')
    .action(perform(async (call, paths, flags) => (await import('../commands/push.js')).push(call, paths, flags)))
  addVersionCommands(program, perform)
}

function addVersionCommands(program: Command, perform: Perform): void {
  const load = (): Promise<typeof import('../commands/graphs.js')> => import('../commands/graphs.js')
  const onGraph = (name: string, description: string): Command =>
    remote(program, name, description).argument('<graph>', "the graph's name", identifier)
  remote(program, 'graphs', 'list the saved graphs, or print one')
    .argument('[name]', 'the graph to print', identifier)
    .option('--archived', 'list the archived ones')
    .option('--graph-version <version>', 'the version to print (default: the live one)')
    .action(perform(async (call, name, flags) => (await load()).graphs(call, name, flags)))
  paged(onGraph('versions', 'list who saved a graph, when and from where')).action(
    perform(async (call, name, flags) => (await load()).versions(call, name, flags)),
  )
  onGraph('diff', "compare two of a graph's texts")
    .argument('<from>', TEXT, identifier)
    .argument('[to]', 'likewise (default: live)', identifier)
    .action(perform(async (call, name, from, to) => (await load()).diff(call, name, from, to)))
  onGraph('restore', "make an earlier text live again, or its file's")
    .argument('<from>', TEXT, identifier)
    .action(perform(async (call, name, from) => (await load()).restore(call, name, from)))
  onGraph('archive', 'take a graph out of use; its runs and history stay').action(
    perform(async (call, name) => (await load()).archive(call, name)),
  )
  onGraph('unarchive', 'bring an archived graph back').action(
    perform(async (call, name) => (await load()).unarchive(call, name)),
  )
  onGraph('forget-file', 'say that a graph is no longer kept in a file').action(
    perform(async (call, name) => (await load()).forgetFile(call, name)),
  )
}

export function addQualityCommands(program: Command, perform: Perform): void {
  program.commandsGroup('Quality:')
  remote(program, 'eval', 'run a file of cases, and fail below a threshold')
    .argument('[file]', 'YAML or JSON, or - for standard input')
    .addOption(
      new Option('--again <eval>', "in place of a file: this earlier eval's cases and settings")
        .argParser(identifier)
        .conflicts('graph'),
    )
    .option('--graph <name>', "in place of the file's graph")
    .option('--graph-version <version>', 'a saved version (default: the live one)')
    .option('--trials <n>', "how often each case runs, in place of the file's trials", wholeNumber(1, 100))
    .option('--threshold <share>', 'the lowest score that passes, such as 0.9 or 90%', share, 1)
    .option('--pass-k <k>', 'score by pass^k: the chance that k trials of a case all pass', wholeNumber(1, 100), 1)
    .addOption(
      new Option('--against <version>', 'run the cases on this version too, as the baseline')
        .argParser(identifier)
        .conflicts('baseline'),
    )
    .option('--baseline <eval>', 'compare with this earlier eval, and fail if clearly worse', identifier)
    .action(perform(async (call, file, flags) => (await import('../commands/eval.js')).evaluate(call, file, flags)))

  paged(remote(program, 'triggers', "list triggers, or one trigger's deliveries and refusals"))
    .argument('[trigger]', "the trigger's name", identifier)
    .option('--status <status>', 'started, ignored, refused or received')
    .action(perform(async (call, name, flags) => (await import('../commands/triggers.js')).triggers(call, name, flags)))

  const rules = program.command('rules').description('try a rule on past runs')
  rules.addHelpText('after', '\nIt takes --json, --url and --key. For the rest, see belay rules try --help.')
  remote(rules, 'try', 'list the past calls that a rule would have stopped, and change nothing')
    .argument('<tool>', 'a name or a glob')
    .argument('<require>', 'an expression over args, tool, calls and caller')
    .option('--if <expression>', 'only the calls that this holds for')
    .option('--graph <name>', "only this graph's runs")
    .option('--limit <n>', 'the most runs to look at, the newest first', wholeNumber(1, 500), 100)
    .option('--after <cursor>', 'where the previous look ended')
    .action(
      perform(async (call, tool, rule, flags) =>
        (await import('../commands/rules.js')).tryRule(call, tool, rule, flags),
      ),
    )

  const load = (): Promise<typeof import('../commands/lessons.js')> => import('../commands/lessons.js')
  const lessons = program.command('lessons').description('list, accept and retire lessons')
  lessons.addHelpText('after', '\nEach takes --json, --url and --key. For the filters, see belay lessons list --help.')
  paged(remote(lessons, 'list', 'list lessons, newest first (the default)', true))
    .option('--graph <name>', 'only those of this graph')
    .option('--status <status>', 'proposed, accepted or retired')
    .action(perform(async (call, flags) => (await load()).listLessons(call, flags)))
  remote(lessons, 'accept', 'put a lesson in force for new runs')
    .argument('<lesson>', "the lesson's id", identifier)
    .option('--rule <text>', 'in these words instead')
    .option('--seen <revision>', SEEN, identifier)
    .action(perform(async (call, id, flags) => (await load()).acceptLesson(call, id, flags)))
  remote(lessons, 'retire', 'take a lesson out of force, or turn a proposal down')
    .argument('<lesson>', "the lesson's id", identifier)
    .option('--seen <revision>', SEEN, identifier)
    .action(perform(async (call, id, flags) => (await load()).retireLesson(call, id, flags)))
}
