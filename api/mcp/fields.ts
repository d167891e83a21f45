// The fields of an approval's form, and the decision that they spell once they are filled in.

import type { ElicitRequestFormParams } from '@modelcontextprotocol/server'
import { z } from 'zod'
import { type Choice, decisionOf } from '../../core/channels/choices.js'
import type { Approval, Decision } from '../../core/contract/approval.js'
import { anyJson } from '../../core/contract/values.js'
import { invalid } from '../http/problems.js'

type Schema = ElicitRequestFormParams['requestedSchema']
/** No field has a default, so a client that accepts every form as it stands decides nothing. */
export type Fields = { schema: Schema; read(content: unknown): Decision }

const text = z.string().trim().max(100_000)
const caption = { title: z.string().optional(), description: z.string().optional() }
const bound = z.number().optional()
/** What MCP's forms can hold. The rest of a field's schema is checked when the vote is cast. */
const FlatForm = z.object({
  required: z.array(z.string()).default([]),
  properties: z.record(
    z.string().regex(/^(?!(decision|comment)$)/),
    z.union([
      z.object({ type: z.literal('string').default('string'), enum: z.array(z.string()), ...caption }),
      z.object({ type: z.literal('string'), minLength: bound, maxLength: bound, ...caption }),
      z.object({ type: z.literal('boolean'), ...caption }),
      z.object({ type: z.enum(['number', 'integer']), minimum: bound, maximum: bound, ...caption }),
    ]),
  ),
})

function parse<Value>(schema: z.ZodType<Value>, content: unknown): Value {
  const parsed = schema.safeParse(content ?? {})
  if (parsed.success) return parsed.data
  throw invalid(
    'invalid_decision',
    parsed.error.issues.map(({ path, message }) => ({ path: path.join('.'), message })),
  )
}

/** `more` are not required, as a rejection needs none of them. */
function choosing(choices: { id: string; label: string }[], more: Schema['properties'] = {}): Schema {
  const oneOf = choices.map(({ id, label }) => ({ const: id, title: label }))
  return {
    type: 'object',
    properties: {
      ...more,
      decision: { type: 'string', title: 'Decision', oneOf },
      comment: { type: 'string', title: 'Comment' },
    },
    required: ['decision'],
  }
}

function question(approval: Approval): Fields {
  return {
    schema: { type: 'object', properties: { answer: { type: 'string', title: 'Answer' } }, required: ['answer'] },
    read: (content) => decisionOf(approval, 'answer', parse(z.object({ answer: text.min(1) }), content).answer),
  }
}

function review({ properties, required }: z.infer<typeof FlatForm>): Fields {
  const marked = Object.entries(properties).map(([name, field]) => {
    const description = `${field.description ?? ''} Required, unless you reject.`.trim()
    return [name, required.includes(name) ? { ...field, description } : field]
  })
  const filled = z.object({ decision: z.enum(['respond', 'reject']), comment: text.optional() }).catchall(anyJson)
  return {
    schema: choosing(
      [
        { id: 'respond', label: 'Send' },
        { id: 'reject', label: 'Reject' },
      ],
      Object.fromEntries(marked),
    ),
    read(content) {
      const { decision, comment, ...value } = parse(filled, content)
      return { decision, ...(comment && { comment }), ...(decision === 'respond' && { value }) }
    },
  }
}

/** Undefined where a form could do no more than reject. */
export function fieldsOf(approval: Approval, choices: Choice[]): Fields | undefined {
  if (approval.kind === 'question') return question(approval)
  const form = approval.kind === 'review' ? FlatForm.safeParse(approval.schema).data : undefined
  if (form !== undefined) return review(form)
  if (choices.every(({ id }) => id === 'reject')) return undefined
  const filled = z.object({ decision: z.enum(choices.map(({ id }) => id)), comment: text.default('') })
  return {
    schema: choosing(choices),
    read(content) {
      const { decision, comment } = parse(filled, content)
      return decisionOf(approval, decision, comment)
    },
  }
}
