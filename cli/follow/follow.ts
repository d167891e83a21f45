import type { Run, RunEvent } from '../../core/contract/run.js'
import { approvalTopic, eventTopic } from '../../core/engine/site.js'
import type { BelayClient, EventOptions } from '../../sdk/client.js'
import { EXIT, type ExitCode } from '../exit.js'
import type { Terminal } from '../terminal.js'
import { describeWithCommands } from '../view/approval.js'
import { progressLine } from '../view/event.js'
import { describeFailure, signalCommand } from '../view/run.js'
import { block, describeUsage, oneLine } from '../view/text.js'
import { followAftermath, pendingApprovals } from './aftermath.js'
import { askAtGate } from './ask.js'

export type FollowFlags = { detach?: boolean; wait?: boolean }

const ENDINGS = ['run.succeeded', 'run.failed', 'run.cancelled']

/** Says once for each outage that the command has not hung. */
export function outageNotes(terminal: Terminal): Required<Pick<EventOptions, 'onConnect' | 'onDisconnect'>> {
  let away = false
  return {
    onConnect() {
      away = false
    },
    onDisconnect(error) {
      if (!away) terminal.note(`${error.message} Trying again…`, 'yellow')
      away = true
    },
  }
}

function awaited({ data }: RunEvent, prefix: string): string[] {
  const topics = Array.isArray(data.on) ? data.on.map(String) : []
  return topics.filter((topic) => topic.startsWith(prefix)).map((topic) => topic.slice(prefix.length))
}

const awaitedEvents = (event: RunEvent): string[] => awaited(event, eventTopic(''))

/** A tool that finishes later needs nobody, so a script follows it like any other work. */
const needsSomeone = (event: RunEvent): boolean =>
  awaitedEvents(event).length + awaited(event, approvalTopic('')).length > 0

async function reportWaiting(client: BelayClient, terminal: Terminal, run: Run, events: string[]): Promise<ExitCode> {
  terminal.result(run, `Run ${run.id} is waiting.`, 'yellow')
  if (terminal.json) return EXIT.waiting
  for (const approval of await pendingApprovals(client, run.id)) terminal.note(`\n${describeWithCommands(approval)}`)
  for (const name of events) terminal.note(`It waits for the event "${oneLine(name)}": ${signalCommand(run.id, name)}`)
  return EXIT.waiting
}

function reportEnd(terminal: Terminal, run: Run): ExitCode {
  if (run.status === 'succeeded') {
    terminal.note(`Run ${run.id} succeeded: ${describeUsage(run.usage)}.`, 'green')
    terminal.result(run, block('Output', run.output))
    return EXIT.ok
  }
  const cause = run.error === null ? '.' : `: ${describeFailure(run.error)}`
  terminal.result(run, `Run ${run.id} ${run.status === 'failed' ? 'failed' : `is ${run.status}`}${cause}`, 'red')
  if (run.status === 'failed') terminal.note(`To go on from what failed: belay retry ${run.id}`)
  return EXIT.failed
}

/** Shows a run's present attempt until it ends or, where nobody can be asked, until it waits. */
export async function follow(client: BelayClient, terminal: Terminal, run: Run, flags: FollowFlags): Promise<ExitCode> {
  const { id } = run
  if (flags.detach) {
    terminal.result(run, id)
    return EXIT.ok
  }
  terminal.note(`Run ${id} of ${run.graph.name}. It goes on if you leave.`, 'bold')
  let present = run.attempt === 1
  let seq = 0
  for await (const event of client.events(id, outageNotes(terminal))) {
    seq = event.seq
    present ||= event.type === 'run.retried' && event.data.attempt === run.attempt
    if (!present) continue
    const line = progressLine(event)
    if (line !== undefined) terminal.note(...line)

    if (event.type === 'approval.requested' && terminal.isInteractive && !flags.wait) {
      if ((await askAtGate(client, terminal, String(event.data.approvalId))) === 'done') continue
      terminal.note(`\nThe run still waits. To come back to it: belay watch ${id}`)
      return EXIT.interrupted
    }
    if (ENDINGS.includes(event.type) && (await client.getRun(id)).undoing) break
    if (event.type !== 'run.waiting' || !needsSomeone(event)) continue
    if (terminal.isInteractive || flags.wait) {
      for (const name of awaitedEvents(event)) terminal.note(`It waits for the event "${oneLine(name)}".`, 'yellow')
      continue
    }
    // The event may be history: the run may have moved on, and may even be waiting for something else by now.
    const [latest, later] = await Promise.all([client.getRun(id), client.listEvents(id, { after: event.seq })])
    if (latest.status === 'waiting' && !later.data.some(({ type }) => type === 'run.waiting')) {
      return reportWaiting(client, terminal, latest, awaitedEvents(event))
    }
  }
  const ended = await followAftermath(client, terminal, id, seq, flags)
  if (typeof ended === 'number') return ended
  const code = reportEnd(terminal, ended)
  const open = terminal.json ? [] : await pendingApprovals(client, id)
  for (const approval of open) terminal.note(`\nThis is still open: ${describeWithCommands(approval)}`)
  return code
}
