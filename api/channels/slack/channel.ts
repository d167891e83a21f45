// Slack: a card in shared conversations and in direct messages, kept up to date until the approval ends.

import { createHmac, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'
import { WebClient } from '@slack/web-api'
import type { Recipient } from '../../../core/channels/audience.js'
import type { Card } from '../../../core/channels/card.js'
import type { PersonConfig, SlackChannelConfig } from '../../../core/contract/channels.js'
import { abridge } from '../../../core/values/text.js'
import type { App } from '../../context.js'
import { Problem } from '../../http/problems.js'
import type { Channel, ChannelContext } from '../channel.js'
import { type Message, messageOfCard, note, TIGHT } from './blocks.js'
import { clientOptions, isUnfit, rethrow, slackLogger } from './client.js'
import { type Interact, interactions } from './interactions.js'
import { keepSocket } from './socket.js'

const PAYLOAD_BYTES = 1024 * 1024
const AS_WRITTEN = { parse: 'none', link_names: false } as const
const POSTED_AS_WRITTEN = { ...AS_WRITTEN, mrkdwn: false, unfurl_links: false, unfurl_media: false } as const

type Receipt = { channel: string; ts: string }

function recipientsOf(config: SlackChannelConfig, people: PersonConfig[]): Recipient[] {
  const { team, conversations = [], direct = conversations.length === 0 } = config
  return [
    ...conversations.map(({ id, tenant = null, graphs }) => ({ address: id, tenant, graphs })),
    ...people.flatMap((person) =>
      direct && person.slack?.team === team ? { address: person.slack.user, person } : [],
    ),
  ]
}

/** Not all of Slack's limits are published. A card that it refuses is sent again with little more than its link. */
function sendCard<Reply>(card: Card, noticeId: string, send: (message: Message) => Promise<Reply>): Promise<Reply> {
  return send(messageOfCard(card, noticeId))
    .catch((error: unknown) => (isUnfit(error) ? send(messageOfCard(card, noticeId, TIGHT)) : Promise.reject(error)))
    .catch(rethrow)
}

function payloadOf(body: Buffer): unknown {
  try {
    // Slack checks the URL's certificate with a request that has no payload.
    return JSON.parse(new URLSearchParams(body.toString()).get('payload') ?? 'null')
  } catch {
    throw new Problem(400, 'malformed_json', 'The field "payload" is not valid JSON.')
  }
}

function signedRoute(app: App, signingSecret: string, interact: Interact): void {
  const options = { config: { access: 'proves itself' as const }, schema: { hide: true }, bodyLimit: PAYLOAD_BYTES }
  app.post('/', options, async ({ headers, body }, reply) => {
    if (!Buffer.isBuffer(body) || !isSignedBySlack(signingSecret, headers, body))
      throw new Problem(401, 'unauthorized', 'This request was not signed by Slack in the last five minutes.')
    await interact(payloadOf(body))
    return reply.send()
  })
}

export function open(config: SlackChannelConfig, context: ChannelContext): Channel {
  const { botToken, signingSecret, appToken } = config
  const web = new WebClient(botToken, { ...clientOptions(config), logger: slackLogger(context.log) })
  const interact = interactions(context, config.team, web)
  return {
    recipients: recipientsOf(config, context.config.people),
    routes: signingSecret === undefined ? undefined : (app) => signedRoute(app, signingSecret, interact),
    listen:
      appToken === undefined
        ? undefined
        : (stopping) => keepSocket({ ...config, appToken }, context.log, interact, stopping),
    async tell({ id, receipt }, { address }, card) {
      if (receipt !== null) {
        const { channel, ts } = receipt as Receipt
        const reply = { ...POSTED_AS_WRITTEN, ...note(abridge(`Still open. ${card.state}`, 1000)), channel }
        await web.chat.postMessage({ ...reply, thread_ts: ts, reply_broadcast: true }).catch(rethrow)
        return receipt
      }
      const { channel, ts } = await sendCard(card, id, (message) =>
        web.chat.postMessage({ ...POSTED_AS_WRITTEN, ...message, channel: address }),
      )
      return channel === undefined || ts === undefined ? null : ({ channel, ts } satisfies Receipt)
    },
    async update({ id, receipt }, card) {
      const show = (message: Message): Promise<unknown> =>
        web.chat.update({ ...AS_WRITTEN, ...message, ...(receipt as Receipt) })
      await (card ? sendCard(card, id, show) : show(note('This approval is no longer shown here.')).catch(rethrow))
    },
  }
}

const FRESH_FOR_SECONDS = 300

/** Whether Slack has signed these very bytes, within five minutes of now. */
function isSignedBySlack(signingSecret: string, headers: IncomingHttpHeaders, body: Buffer): boolean {
  const timestamp = String(headers['x-slack-request-timestamp'])
  const given = Buffer.from(String(headers['x-slack-signature']))
  const hash = createHmac('sha256', signingSecret).update(`v0:${timestamp}:`).update(body).digest('hex')
  const expected = Buffer.from(`v0=${hash}`)
  const isFresh = Math.abs(Date.now() / 1000 - Number(timestamp)) <= FRESH_FOR_SECONDS
  return isFresh && given.length === expected.length && timingSafeEqual(given, expected)
}
