/** Where in a run a call or a question arises. The keys of the journal and of approvals are made from it. */
export type Site = {
  /** As people see it: `bugs[3].fix`. */
  path: string
  /** Like `path`, with map items named by their value. */
  key: string
  /** The visit's serial. */
  visit: number
  round: number
  attempt: number
}

/** Whether the key is the step's own, or that of a step inside it. The run's key is empty. Paths compare alike. */
export function isWithin(key: string, step: string): boolean {
  return step === '' || key === step || key.startsWith(`${step}.`) || key.startsWith(`${step}[`)
}

/** What a step waits for: a signal about `topic`, or the time `until`. */
export type Wait = { topic: string; until?: number }

export const approvalTopic = (id: string): string => `approval:${id}`
export const eventTopic = (name: string): string => `event:${name}`
export const callbackTopic = (key: string): string => `callback:${key}`
/** For a call whose tool or model no worker has. */
export const workerTopic = (name: string): string => `worker:${name}`
export const TIMER_TOPIC = 'timer'

/** For a run's waiting steps: the topics of its open approvals and pending calls, and of events that nobody has taken. */
export type Inbox = { open: string[]; arrived: string[] }

export function answeredIn(inbox: Inbox, topics: string[]): string[] {
  const [open, arrived] = [new Set(inbox.open), new Set(inbox.arrived)]
  return topics.filter((topic) => (/^(approval|callback):/.test(topic) ? !open.has(topic) : arrived.has(topic)))
}
