// What is done with a click or a submitted dialog. That it came from Slack proves nothing about who may decide.

import { setTimeout as delay } from 'node:timers/promises'
import type { WebClient } from '@slack/web-api'
import { z } from 'zod'
import { digest } from '../../../core/values/digest.js'
import { findApprovalToSend, findNotice, recordClick } from '../../../store/channels.js'
import { Problem } from '../../http/problems.js'
import type { ChannelContext } from '../channel.js'
import { castClick, checkClick } from '../vote.js'
import { dialogOf, note, TEXT_FIELD } from './blocks.js'

/** Slack waits three seconds. */
const ACKNOWLEDGE_WITHIN_MS = 2000

const User = z.object({ id: z.string(), team_id: z.string().optional() })
const Team = z.object({ id: z.string() }).nullish()
/** A button's value is its notice and revision. A dialog carries these, and then the conversation. */
const Carried = z.string().regex(/^[0-9a-f]{32}\.[0-9a-f]{32}(\.\w+)?$/)

const Pressed = z.object({
  type: z.literal('block_actions'),
  user: User,
  team: Team,
  trigger_id: z.string(),
  channel: z.object({ id: z.string() }),
  actions: z.tuple([z.object({ action_id: z.string(), value: Carried })]),
})
const Submitted = z.object({
  type: z.literal('view_submission'),
  user: User,
  team: Team,
  view: z.object({
    callback_id: z.string(),
    private_metadata: Carried,
    state: z.object({ values: z.record(z.string(), z.record(z.string(), z.object({ value: z.string().nullish() }))) }),
  }),
})
const Payload = z.discriminatedUnion('type', [Pressed, Submitted])

type Interaction = {
  team: string | undefined
  user: string
  conversation: string
  noticeId: string
  revision: string
  choice: string
  /** Set for a button, and lets a dialog be opened. */
  trigger?: string
  text?: string
}

function interactionOf(payload: z.infer<typeof Payload>): Interaction {
  const who = { team: payload.user.team_id ?? payload.team?.id, user: payload.user.id }
  if (payload.type === 'block_actions') {
    const [{ action_id: choice, value }] = payload.actions
    const [noticeId = '', revision = ''] = value.split('.')
    return { ...who, conversation: payload.channel.id, noticeId, revision, choice, trigger: payload.trigger_id }
  }
  const { callback_id: choice, private_metadata: carried, state } = payload.view
  const [noticeId = '', revision = '', conversation = ''] = carried.split('.')
  return { ...who, conversation, noticeId, revision, choice, text: state.values[TEXT_FIELD]?.[TEXT_FIELD]?.value ?? '' }
}

/** Resolves when Slack should be answered: once the work is done, or else in time. It never rejects. */
export type Interact = (payload: unknown) => Promise<void>

export function interactions(context: ChannelContext, ownTeam: string, web: WebClient): Interact {
  const { database, config, log } = context

  async function act(interaction: Interaction, fingerprint: string): Promise<void> {
    const { team, user, conversation, noticeId, revision, choice, trigger, text } = interaction
    const notice = await findNotice(database, context.name, noticeId)
    const toSend = notice && (await findApprovalToSend(database, notice.approvalId))
    if (toSend === undefined) throw new Problem(404, 'not_found', 'This approval no longer exists.')
    if (!(await recordClick(database, noticeId, fingerprint))) return
    // An app speaks only for its own workspace, or whoever holds its secret could vote as anyone in another.
    const person = config.people.find(({ slack }) => team === ownTeam && slack?.team === team && slack.user === user)
    if (person === undefined)
      throw new Problem(403, 'forbidden', `Belay does not know your Slack account (${user}) as an approver.`)

    const click = { via: 'slack', person, toSend, choice, revision } as const
    if (trigger !== undefined) {
      const chosen = await checkClick(context, click)
      const carried = `${noticeId}.${revision}.${conversation}`
      if (chosen.asks) return void (await web.views.open({ trigger_id: trigger, view: dialogOf(chosen, carried) }))
    }
    await castClick(context, click, text)
  }

  async function tellPrivately({ user, conversation }: Interaction, error: unknown): Promise<void> {
    if (!(error instanceof Problem)) log.error({ err: error }, 'A click in Slack could not be handled')
    const reason = error instanceof Problem ? error.message : 'Belay could not handle that. Try again.'
    await web.chat
      .postEphemeral({ ...note(reason), channel: conversation, user })
      .catch((err: unknown) => log.warn({ err }, 'A Slack user could not be told why their click did nothing'))
  }

  return async (payload) => {
    const { data } = Payload.safeParse(payload)
    if (data === undefined) return log.debug('A message from Slack was not about a card, and was ignored')
    const interaction = interactionOf(data)
    const work = act(interaction, digest(payload)).catch((error: unknown) => tellPrivately(interaction, error))
    await Promise.race([work, delay(ACKNOWLEDGE_WITHIN_MS, undefined, { ref: false })])
  }
}
