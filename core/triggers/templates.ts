// A trigger's expressions, and in whose name it starts runs.

import type { TriggerConfig } from '../contract/trigger.js'
import { parseCondition, parseTemplate } from '../expression/template.js'
import type { Template } from '../expression/types.js'
import type { Principal } from '../people/principal.js'

export const TEMPLATE_FIELDS = ['if', 'input', 'thread', 'tenant', 'user', 'files'] as const
export type TemplateField = (typeof TEMPLATE_FIELDS)[number]

/** Undefined if the trigger does not have the field. Throws if an expression is never closed. */
export function templateOf(trigger: TriggerConfig, field: TemplateField): Template | undefined {
  if (field === 'if') return trigger.if === undefined ? undefined : { expression: parseCondition(trigger.if) }
  const written = trigger[field]
  return written === undefined ? undefined : parseTemplate(written)
}

/** A trigger acts as a key of this name would. */
export function callerNameOf(trigger: string): string {
  return `trigger:${trigger}`
}

export function principalOfTrigger(trigger: string, { tenant, user }: Pick<Principal, 'tenant' | 'user'>): Principal {
  return { name: callerNameOf(trigger), roles: ['submit'], names: [], tenant, user }
}
