import {
  describeFailedCall,
  describeModelWait,
  listApprovers,
  nameOf,
  withPlainFunctionNames,
} from '../../sdk/wording.js'
import { verbInEvent } from '../approvals/wording.js'
import { duration, plural, sentence, usd } from '../format.js'
import { isObject, textOf } from '../json.js'
import type { RunEvent } from '../types.js'
import type { Tone } from '../ui/status.js'

type Wording = (field: (name: string) => string) => string

const vote: Wording = (field) =>
  `${field('by')} ${verbInEvent(field('kind'), field('decision'))}${field('comment') && `: ${field('comment')}`}`
const again = (name: string, number: string): string => (Number(number) > 1 ? `, ${name} ${number}` : '')

const WORDINGS: Record<string, Wording> = {
  'node.started': (field) => `Started${again('visit', field('visit'))}${again('attempt', field('attempt'))}`,
  'node.succeeded': () => 'Succeeded',
  'node.failed': (field) => `Failed: ${field('error')}`,
  'node.skipped': (field) => `Skipped: ${field('cause')}`,
  'node.reused': () => 'Kept its earlier result',
  'node.listed': (field) => `Has ${plural(Number(field('items')), 'item')}`,
  'node.rearranged': () => 'Its list has changed, and its items have new places',
  'node.sent_back': (field) => `Sent back to ${field('to')}${field('feedback') && `: ${field('feedback')}`}`,
  'route.chosen': (field) => `Chose ${field('to')}${field('error') && ` (${field('error')})`}`,
  'check.passed': (field) => `Check passed: ${field('expected')}`,
  'check.failed': (field) => `Check failed: ${field('expected')}`,
  'model.called': (field) => `Model ${field('model')} replied`,
  'model.failed': (field) =>
    describeFailedCall(`Model ${field('model')}`, field('error'), `The model "${field('model')}"`),
  'model.waiting': (field) => `Waiting for ${describeModelWait({ model: field('model'), reason: field('reason') })}`,
  'model.resumed': (field) => `Model ${field('model')} answers again`,
  'tool.started': (field) => `Calling ${field('tool')}`,
  'tool.called': (field) => `${field('tool')} ${field('skipped') ? 'was skipped' : 'returned'}`,
  'tool.failed': (field) => describeFailedCall(field('tool'), field('error'), field('tool')),
  'tool.denied': (field) => `${field('tool')} was denied: ${field('error')}`,
  'tool.cleared': (field) => `${field('tool')} met its rules`,
  'tool.reused': (field) => `${field('tool')} had already run, and was not called again`,
  'tool.pending': (field) =>
    `Waiting for the result of ${field('tool')}${field('until') && `, until ${new Date(field('until')).toLocaleString()}`}`,
  'tool.lost': (field) => `The worker died or froze during a call of ${field('tool')}`,
  'tool.uncaught': (field) => `${field('tool')} left an error uncaught: ${field('error')}`,
  'worker.missing': (field) => `Waiting for a worker that has ${field('tool') || field('model') || field('function')}`,
  'tool.cancelled': (field) => `${field('tool')} was stopped before it took effect`,
  'effect.undone': (field) => `${field('tool')} was undone${field('by') && ` by ${field('by')}`}`,
  'effect.undo_failed': (field) => `${field('tool')} could not be undone: ${field('error')}`,
  'run.undoing': (field) => `Undoing its effects${field('by') && `, as ${field('by')} asked`}`,
  'run.undone': () => 'The undo has ended',
  'approval.requested': (field) => `Asked a person: ${field('title')}`,
  'approval.voted': vote,
  'approval.decided': vote,
  'approval.reminded': (field) => `Reminder: still waiting for ${field('approvers') || 'any approver'}`,
  'approval.escalated': (field) => `Overdue: it may now be decided by ${field('approvers') || 'any approver'}`,
  'approval.closed': (field) => `Approval ${field('status')}`,
  'signal.awaited': (field) => `Waiting for the event ${field('name')}`,
  'signal.received': (field) => `${field('by')} sent the event ${field('name')}`,
  'agent.handoff': (field) => `Handed over to ${field('to')}`,
}

/** An event type that this console does not know is shown by its name. */
export function describeEvent({ type, data }: RunEvent): string {
  const field = (name: string): string => {
    if (name === 'by') return nameOf(data)
    if (name === 'approvers') return listApprovers(data.approvers)
    const value = data[name] ?? undefined
    return textOf(name === 'error' && isObject(value) ? value.message : value)
  }
  const text = WORDINGS[type]?.(field) ?? `${sentence(type)}${field('by') && ` by ${field('by')}`}`
  return type.startsWith('tool.') ? withPlainFunctionNames(text) : text
}

export function figuresOf({ data: { durationMs, costUsd } }: RunEvent): string {
  const figures = [
    typeof durationMs === 'number' && duration(durationMs),
    typeof costUsd === 'number' && costUsd > 0 && usd(costUsd),
  ]
  return figures.filter(Boolean).join(' · ')
}

const FAULT = /\.(failed|undo_failed|denied|ignored|lost|uncaught)$/

export function isProblem({ type }: RunEvent): boolean {
  return FAULT.test(type) || type === 'node.sent_back'
}

export function toneOfEvent({ type, data }: RunEvent): Tone {
  if (FAULT.test(type) || data.decision === 'reject') return 'bad'
  if (/\.(succeeded|passed|decided)$/.test(type)) return 'good'
  return /\.(requested|reminded|escalated|waiting|awaited|undoing|sent_back)$/.test(type) ? 'warning' : 'neutral'
}
