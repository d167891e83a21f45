// Opening a link only shows the approval, as scanners and previews open links too. Its form decides.

import { z } from 'zod'
import { hashKey } from '../../../config/keys.js'
import { type ApprovalToSend, idOfRecipient, mayHear, voteOf } from '../../../core/channels/audience.js'
import { oneLine } from '../../../core/channels/text.js'
import type { PersonConfig } from '../../../core/contract/channels.js'
import { findApprovalToSend, findLinkedNotice } from '../../../store/channels.js'
import type { App } from '../../context.js'
import { Problem } from '../../http/problems.js'
import type { ChannelContext } from '../channel.js'
import { castClick } from '../vote.js'
import { approvalPage, DEAD_LINK_PAGE, PAGE_HEADERS } from './page.js'

const FORM_BYTES = 64 * 1024

type Mailbox = { address: string; person: PersonConfig }
type Visit = { person: PersonConfig; toSend: ApprovalToSend }

export function pageRoutes(app: App, context: ChannelContext, mailboxes: Mailbox[]): void {
  const { database, config } = context

  /** A link is worth only what its person may do under the present config. */
  async function follow(token: string): Promise<Visit | undefined> {
    const notice = await findLinkedNotice(database, context.name, hashKey(token))
    const mailbox = mailboxes.find((each) => idOfRecipient(each) === notice?.recipient)
    const toSend = notice && (await findApprovalToSend(database, notice.approvalId))
    return mailbox && toSend && mayHear(config, 'email', mailbox, toSend)
      ? { person: mailbox.person, toSend }
      : undefined
  }

  async function pageOf({ person, toSend }: Visit, refusal?: string): Promise<string> {
    const card = await context.cardOf(toSend)
    const hasVoted = voteOf(toSend.approval, person) === 'stands'
    const choices = card.choices.filter(({ id }) => !hasVoted || id === 'reject')
    const notice = refusal ?? (hasVoted ? 'Your vote is in.' : undefined)
    return approvalPage({ ...card, choices }, oneLine(person.name ?? person.user), notice)
  }

  const options = {
    config: { access: 'proves itself' as const },
    schema: { hide: true, params: z.object({ token: z.string() }) },
  }
  app.get('/:token', options, async ({ params }, reply) => {
    const visit = await follow(params.token)
    const page = visit === undefined ? DEAD_LINK_PAGE : await pageOf(visit)
    return reply
      .status(visit ? 200 : 404)
      .headers(PAGE_HEADERS)
      .send(page)
  })

  app.post('/:token', { ...options, bodyLimit: FORM_BYTES }, async ({ params, body }, reply) => {
    const visit = await follow(params.token)
    if (visit === undefined) return reply.status(404).headers(PAGE_HEADERS).send(DEAD_LINK_PAGE)
    const { choice = '', revision = '', text } = Object.fromEntries(new URLSearchParams(String(body ?? '')))
    try {
      await castClick(context, { via: 'email', ...visit, choice, revision }, text)
    } catch (error) {
      if (!(error instanceof Problem)) throw error
      const page = await pageOf((await follow(params.token)) ?? visit, error.message)
      return reply.status(error.status).headers(PAGE_HEADERS).send(page)
    }
    // It is relative, as a proxy may serve Belay under a path of its own.
    return reply.headers(PAGE_HEADERS).redirect(params.token, 303)
  })
}
