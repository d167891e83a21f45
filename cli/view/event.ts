import type { RunEvent } from '../../core/contract/run.js'
import { isJsonObject, type Json, type JsonObject, own } from '../../core/values/json.js'
import {
  describeFailedCall,
  describeModelWait,
  listApprovers,
  nameOf,
  withPlainFunctionNames,
} from '../../sdk/wording.js'
import type { Tone } from '../terminal.js'
import { localTime, oneLine } from './text.js'

type Line = [text: string, tone?: Tone]

const reasonOf = (error: Json | undefined): string => oneLine(isJsonObject(error) ? error.message : error)
const who = (data: JsonObject): string => oneLine(nameOf(data))
const whom = ({ approvers }: JsonObject): string => oneLine(listApprovers(approvers)) || 'any approver'
const again = ({ visit }: JsonObject): string => (typeof visit === 'number' && visit > 1 ? ` (visit ${visit})` : '')

/** Completes "Waits for". It takes the data of a `worker.missing` event. */
export function describeMissingWorker({ tool, model, function: code, until }: JsonObject): string {
  return `a worker that has ${withPlainFunctionNames(oneLine(tool ?? model ?? code))}, until ${localTime(String(until))}`
}

const PROGRESS: Record<string, (data: JsonObject) => Line> = {
  'node.started': (data) => [`started${again(data)}`, 'dim'],
  'node.succeeded': () => ['succeeded', 'green'],
  'node.failed': ({ error }) => [`failed: ${reasonOf(error)}`, 'red'],
  'node.skipped': ({ cause }) => [`skipped: ${oneLine(cause)}`, 'dim'],
  'node.reused': () => ['kept its result', 'dim'],
  'node.rearranged': () => ['has a new list', 'dim'],
  'node.sent_back': ({ to }) => [`sent the work back to ${oneLine(to)}`, 'yellow'],
  'route.chosen': ({ to }) => [`goes to ${oneLine(to)}`],
  'tool.called': ({ tool }) => [`called ${oneLine(tool)}`, 'dim'],
  'tool.reused': ({ tool }) => [`did not call ${oneLine(tool)} again, and kept its result`],
  'tool.failed': ({ tool, error }) => [describeFailedCall(oneLine(tool), reasonOf(error), oneLine(tool)), 'yellow'],
  'tool.denied': ({ tool, error }) => [`${oneLine(tool)} was denied: ${reasonOf(error)}`, 'yellow'],
  'tool.pending': ({ tool, until }) => [
    `waits for the result of ${oneLine(tool)}${typeof until === 'string' ? `, until ${localTime(until)}` : ''}`,
  ],
  'tool.lost': ({ tool }) => [`lost its worker during a call of ${oneLine(tool)}`, 'yellow'],
  'tool.uncaught': ({ tool, error }) => [`${oneLine(tool)} left an error uncaught: ${reasonOf(error)}`, 'yellow'],
  'worker.missing': (data) => [`waits for ${describeMissingWorker(data)}`, 'yellow'],
  'tool.cancelled': ({ tool }) => [`stopped ${oneLine(tool)} before it took effect`, 'yellow'],
  'effect.undone': (data) => [`${oneLine(data.tool)} was undone${data.by ? ` by ${who(data)}` : ''}`, 'green'],
  'effect.undo_failed': ({ tool, error }) => [`${oneLine(tool)} could not be undone: ${reasonOf(error)}`, 'red'],
  'model.called': () => ['the model replied', 'dim'],
  'model.failed': ({ model, error }) => [
    describeFailedCall('the model', reasonOf(error), `The model "${oneLine(model)}"`),
    'yellow',
  ],
  'model.waiting': (data) => [
    `waits for ${oneLine(describeModelWait(data))}, until ${localTime(String(data.until))}`,
    'yellow',
  ],
  'model.resumed': ({ model }) => [`the model ${oneLine(model)} answers again`, 'green'],
  'check.failed': ({ expected, failed }) => [`a check failed, expecting ${oneLine(expected ?? failed)}`, 'yellow'],
  'agent.handoff': ({ to }) => [`handed off to ${oneLine(to)}`],
  'approval.requested': ({ title }) => [`asks a person: ${oneLine(title)}`, 'yellow'],
  'approval.voted': (data) => [`got a vote from ${who(data)}`],
  'approval.reminded': (data) => [`still waits for ${whom(data)}, and a reminder is due`, 'yellow'],
  'approval.escalated': (data) => [`is overdue, and may now be decided by ${whom(data)}`, 'yellow'],
  'approval.decided': (data) => [`${oneLine(data.status)} by ${who(data)}`],
  'approval.closed': ({ status }) => [`its approval is ${oneLine(status)}`],
  'signal.received': ({ name }) => [`received the event ${oneLine(name)}`],
  'run.paused': (data) => [`paused by ${who(data)}`, 'yellow'],
  'run.undoing': (data) => [`undoing its effects${data.by ? `, as ${who(data)} asked` : ''}`, 'yellow'],
  'run.undone': () => ['the undo has ended'],
  'run.resumed': (data) => [`resumed by ${who(data)}`],
}

/** The events worth a line while a run is followed. */
export function progressLine({ type, node, at, data }: RunEvent): Line | undefined {
  const line = own(PROGRESS, type)?.(data)
  if (line === undefined) return undefined
  const [text, tone] = line
  const words = type.startsWith('tool.') ? withPlainFunctionNames(text) : text
  return [`${localTime(at).slice(11)}  ${node ?? 'run'}: ${words}`, tone]
}

export function logLine({ seq, type, node, at, data }: RunEvent): string {
  const columns = [String(seq).padStart(4), localTime(at), type.padEnd(18), node ?? '-']
  return [...columns, Object.keys(data).length === 0 ? '' : oneLine(data, 160)].join('  ').trimEnd()
}
