/** Someone whom channels can reach, and who can decide through them. `user` is the id that they have everywhere else. */
export type PersonConfig = {
  user: string
  name?: string
  tenant?: string
  roles: string[]
  email?: string
  /** The ids of their workspace and of their account in it, such as `T0123ABCD` and `U0123ABCD`. */
  slack?: { team: string; user: string }
}

/** A Slack channel. All of its members can read the cards, whether or not they may decide. */
type SlackConversation = {
  /** Such as `C0123ABCD`. */
  id: string
  /** It gets this tenant's approvals and no others. By default it gets those of runs without a tenant. */
  tenant?: string
  /** It gets only these graphs' approvals. */
  graphs?: string[]
}

/** One Slack app in one workspace. It holds exactly one of `signingSecret` and `appToken`. */
export type SlackChannelConfig = {
  type: 'slack'
  /** The workspace's id. */
  team: string
  botToken: string
  /** Clicks come as signed requests to `/channels/<name>`. */
  signingSecret?: string
  /** Clicks come over Socket Mode, which needs no public URL. */
  appToken?: string
  conversations?: SlackConversation[]
  /** Whether each approver gets a direct message. By default they do where there are no `conversations`. */
  direct?: boolean
  /** Only these graphs' approvals are sent. */
  graphs?: string[]
  /** Default `https://slack.com/api/`. */
  apiUrl?: string
}

export type EmailChannelConfig = {
  type: 'email'
  /** `smtp://user:password@host:587` for STARTTLS, or `smtps://user:password@host:465`. */
  url: string
  /** An address, or `Name <address>`. */
  from: string
  /** Whether `smtp://` insists on STARTTLS. By default it does, unless the server is on this machine. */
  startTls?: boolean
  /** How long a link works. Default `3d`. */
  linkLifetime?: string
  /** Only these graphs' approvals are sent. */
  graphs?: string[]
}

/** Add a type here, and the compiler names each table that lacks it. */
export type ChannelConfigs = { slack: SlackChannelConfig; email: EmailChannelConfig }

export type ChannelType = keyof ChannelConfigs
export type ChannelConfig = ChannelConfigs[ChannelType]
export type ChannelsConfig = Record<string, ChannelConfig>
