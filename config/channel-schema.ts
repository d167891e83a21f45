// The sections of the config that say who the approvers are, and where they are reached.

import { z } from 'zod'
import type {
  ChannelConfig,
  ChannelConfigs,
  ChannelsConfig,
  ChannelType,
  EmailChannelConfig,
  PersonConfig,
  SlackChannelConfig,
} from '../core/contract/channels.js'
import type { Config } from '../core/contract/config.js'
import { label } from '../core/contract/values.js'
import { type ConfigProblem, duration, fields, httpUrl, name, repeats, text } from './fields.js'

const address = z.email({ pattern: z.regexes.html5Email, error: 'must be one address, such as treasurer@example.com' })
const graphs = z.array(text).min(1, 'needs at least one graph').optional()

function slackId(initials: string, what: string): z.ZodString {
  const message = `must be the id of ${what}, such as ${initials[0]}0123ABCD, and not its name`
  return z.string().regex(new RegExp(`^[${initials}][A-Z0-9]{2,30}$`), message)
}

export const person: z.ZodType<PersonConfig> = fields({
  user: label,
  name: text.optional(),
  tenant: label.optional(),
  roles: z.array(text),
  email: address.optional(),
  slack: fields({ team: slackId('T', 'a workspace'), user: slackId('UW', 'a member') }).optional(),
})

const slack = fields({
  type: z.literal('slack'),
  team: slackId('T', 'a workspace'),
  botToken: z.string().regex(/^xoxb-[!-~]+$/, 'must be a bot token, which starts with xoxb-'),
  signingSecret: z.string().min(16, "is too short to be the app's signing secret").optional(),
  appToken: z
    .string()
    .regex(/^xapp-[!-~]+$/, 'must be an app-level token, which starts with xapp-')
    .optional(),
  conversations: z.array(fields({ id: slackId('CG', 'a channel'), tenant: label.optional(), graphs })).optional(),
  direct: z.boolean().optional(),
  graphs,
  apiUrl: httpUrl.optional(),
})
  .refine(
    ({ signingSecret, appToken }) => (signingSecret === undefined) !== (appToken === undefined),
    'needs exactly one of signingSecret and, for Socket Mode, appToken (is its environment variable set?)',
  )
  .refine(({ direct, conversations = [] }) => direct !== false || conversations.length > 0, {
    path: ['direct'],
    error: 'false needs conversations, or nothing would be sent',
  })

function isSmtpUrl(value: string): boolean {
  return /^smtps?:\/\/[^/?#]+\/?$/.test(value) && !/%(?![0-9a-f]{2})/i.test(value) && URL.canParse(value)
}

const email = fields({
  type: z.literal('email'),
  url: z
    .string()
    .refine(isSmtpUrl, 'must be smtp://user:password@host:port or smtps://…, with the password percent-encoded'),
  from: z
    .string()
    .refine(
      (from) => address.safeParse(/^[^<>,\r\n]*<(.*)>$/.exec(from)?.[1] ?? from).success,
      'must be an address, or a name and an address: Belay <belay@example.com>',
    ),
  startTls: z.boolean().optional(),
  linkLifetime: duration.optional(),
  graphs,
})

function slackProblems(channel: SlackChannelConfig, { people, channels }: Config): ConfigProblem[] {
  const { team, conversations = [] } = channel
  const credential = channel.signingSecret ?? channel.appToken
  const first = Object.values(channels).find(
    (each) => each.type === 'slack' && (each.signingSecret ?? each.appToken) === credential,
  )
  const sameApp = 'another channel is the same Slack app, and would get its clicks: list all conversations in one'
  const nobody = `none of people has slack: { team: '${team}', user }, so nobody could decide there`
  return [
    ...(first === channel ? [] : [{ path: [], message: sameApp }]),
    ...(people.some(({ slack }) => slack?.team === team) ? [] : [{ path: ['team'], message: nobody }]),
    ...repeats(
      conversations.map(({ id }) => id),
      (index) => ({ path: ['conversations', index], message: 'another conversation has this id' }),
    ),
  ]
}

function emailProblems(_: EmailChannelConfig, { people }: Config): ConfigProblem[] {
  const isUseful = people.some(({ email }) => email !== undefined)
  return isUseful ? [] : [{ path: [], message: 'none of people has an email, so nothing would be sent' }]
}

type Rules<Channel> = {
  schema: z.ZodType<Channel> & z.core.$ZodTypeDiscriminable
  /** What is wrong with it, given the rest of the config. Paths start at the channel. */
  problems(channel: Channel, config: Config): ConfigProblem[]
}

const RULES: { [Type in ChannelType]: Rules<ChannelConfigs[Type]> } = {
  slack: { schema: slack, problems: slackProblems },
  email: { schema: email, problems: emailProblems },
}

type Schema = Rules<ChannelConfig>['schema']
const schemas = Object.values(RULES).map(({ schema }): Schema => schema) as [Schema, ...Schema[]]

export const channels: z.ZodType<ChannelsConfig> = z.record(
  name,
  z.discriminatedUnion('type', schemas, `needs a type: ${Object.keys(RULES).join(' or ')}`),
)

function problemsOf<Type extends ChannelType>(
  type: Type,
  channel: ChannelConfigs[Type],
  config: Config,
): ConfigProblem[] {
  return RULES[type].problems(channel, config)
}

/** An identity that two people share would let one of them vote as either. */
function sharedIdentities(people: PersonConfig[]): ConfigProblem[] {
  const identities: Record<string, (person: PersonConfig) => string | undefined> = {
    user: ({ user, tenant }) => JSON.stringify([tenant, user]),
    email: ({ email }) => email?.toLowerCase(),
    slack: ({ slack }) => slack && `${slack.team} ${slack.user}`,
  }
  return Object.entries(identities).flatMap(([field, identityOf]) =>
    repeats(people.map(identityOf), (index) => ({
      path: ['people', index, field],
      message: 'another person has the same',
    })),
  )
}

export function channelProblems(config: Config): ConfigProblem[] {
  const configured = Object.entries(config.channels)
  const isType = (word: string): boolean => configured.some(([, { type }]) => type === word)
  const inAudit = 'is how the audit names a channel that is in use: give the key another name'
  return [
    ...sharedIdentities(config.people),
    ...config.keys.flatMap((key, index) =>
      isType(key.name) ? { path: ['keys', index, 'name'], message: inAudit } : [],
    ),
    ...configured.flatMap(([name, channel]) =>
      problemsOf(channel.type, channel, config).map(({ path, message }) => ({
        path: ['channels', name, ...path],
        message,
      })),
    ),
  ]
}
