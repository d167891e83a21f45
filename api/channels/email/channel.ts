// E-mail over SMTP. Mail is forwarded and kept, so it carries a link and nothing that a model or a tool has written.

import { randomBytes } from 'node:crypto'
import { createTransport, type NodemailerError, type SMTPTransportOptions } from 'nodemailer'
import { hashKey } from '../../../config/keys.js'
import { moment } from '../../../core/channels/text.js'
import type { EmailChannelConfig } from '../../../core/contract/channels.js'
import { parseDuration } from '../../../core/values/duration.js'
import { addLink } from '../../../store/channels.js'
import { isLoopback } from '../../access/local.js'
import { type Channel, type ChannelContext, Refused } from '../channel.js'
import { pageRoutes } from './routes.js'

const DEFAULT_LINK_LIFETIME_MS = 3 * 86_400_000
const SILENCE_MS = 15_000

function transportOptions({ url, startTls }: EmailChannelConfig): SMTPTransportOptions {
  const { protocol, hostname, port, username, password } = new URL(url)
  const secure = protocol === 'smtps:'
  // A link is a credential, so it does not cross a network in the clear unless the operator says so.
  const requireTLS = !secure && (startTls ?? !isLoopback(hostname))
  return {
    host: hostname.replace(/^\[|\]$/g, ''),
    port: Number(port) || (secure ? 465 : 587),
    secure,
    requireTLS,
    ignoreTLS: !secure && !requireTLS,
    auth: username === '' ? undefined : { user: decodeURIComponent(username), pass: decodeURIComponent(password) },
    connectionTimeout: SILENCE_MS,
    greetingTimeout: SILENCE_MS,
    socketTimeout: SILENCE_MS,
  }
}

/** A refused login or sender is the operator's to put right, and the mail waits for that. So does 530, "log in first". */
function isFinal({ responseCode = 0, command }: NodemailerError): boolean {
  return responseCode >= 500 && responseCode !== 530 && (command === 'RCPT TO' || command === 'DATA')
}

export function open(config: EmailChannelConfig, context: ChannelContext): Channel {
  const transport = createTransport(transportOptions(config))
  const lifetimeMs = parseDuration(config.linkLifetime) ?? DEFAULT_LINK_LIFETIME_MS
  const recipients = context.config.people.flatMap((person) => (person.email ? { address: person.email, person } : []))
  return {
    recipients,
    needsPublicUrl: !isLoopback(new URL(config.url).hostname),
    routes: (app) => pageRoutes(app, context, recipients),
    async tell({ id, toldOf }, { address }, { summary, hasInventions }) {
      const token = randomBytes(32).toString('base64url')
      const expiresAt = new Date(Date.now() + lifetimeMs)
      await addLink(context.database, id, hashKey(token), expiresAt)
      const paragraphs = [
        summary,
        ...(hasInventions ? ['Look closely: its arguments hold a number or an id from nowhere.'] : []),
        'This waits for you. Open the link to read it, and then decide:',
        `${await context.baseUrl()}/channels/${context.name}/${token}`,
        `The link works until ${moment(expiresAt)}. Do not forward it: whoever has it can decide in your name.`,
      ]
      await transport
        .sendMail({
          from: config.from,
          to: { name: '', address },
          subject: `${toldOf > 0 ? 'Still waiting. ' : ''}${summary}`,
          text: `${paragraphs.join('\n\n')}\n`,
          // An out-of-office reply might quote the link.
          headers: { 'Auto-Submitted': 'auto-generated', 'X-Auto-Response-Suppress': 'All' },
        })
        .catch((error: NodemailerError) => {
          throw isFinal(error) ? new Refused(error.message) : error
        })
      return null
    },
  }
}
