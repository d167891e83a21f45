export const USUAL_WEBHOOK_EVENTS = ['approval.requested', 'run.succeeded', 'run.failed', 'run.cancelled'] as const
export const WEBHOOK_EVENTS = [...USUAL_WEBHOOK_EVENTS, 'approval.reminded', 'approval.escalated'] as const
type WebhookEvent = (typeof WEBHOOK_EVENTS)[number]

export type WebhookConfig = {
  url: string
  /** `whsec_` and 24 to 64 bytes in base64. With a list, each one signs, so that a secret can be replaced. */
  secret: string | string[]
  /** By default, all but reminders and escalations. */
  events?: WebhookEvent[]
}

export function signingKey(secret: string): Uint8Array {
  return Uint8Array.from(atob(secret.replace(/^whsec_/, '')), (character) => character.charCodeAt(0))
}
