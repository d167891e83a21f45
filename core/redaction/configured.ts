import type { ChannelConfig } from '../contract/channels.js'
import type { Config } from '../contract/config.js'

/** Shorter ones are stand-ins such as `ollama` or `postgres`, and would turn up in ordinary text. */
const SHORTEST_GATHERED = 10
const NAMES_A_SECRET = /key|token|secret|pass|auth|credential|cookie/i

function passwordOf(url: string | undefined): string | undefined {
  if (url === undefined || !URL.canParse(url)) return undefined
  const { password } = new URL(url)
  try {
    return decodeURIComponent(password)
  } catch {
    return password
  }
}

function namedSecrets(values: Record<string, string> = {}): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    NAMES_A_SECRET.test(name) ? [value.replace(/^(Bearer|Basic) /i, '')] : [],
  )
}

function channelSecrets(channel: ChannelConfig): (string | undefined)[] {
  switch (channel.type) {
    case 'slack':
      return [channel.botToken, channel.signingSecret, channel.appToken]
    case 'email':
      return [passwordOf(channel.url)]
  }
}

/** `redaction.secrets`, and the keys and passwords that stand elsewhere in the config or in `urls`. */
export function secretsOf(config: Config, urls: (string | undefined)[], more: (string | undefined)[]): string[] {
  const servers = Object.values(config.mcp)
  const gathered = [
    ...Object.values(config.models).flatMap((model) => [
      model.apiKey,
      passwordOf(model.baseUrl),
      ...namedSecrets(model.headers),
    ]),
    ...config.keys.map(({ key }) => key),
    ...servers.flatMap((server) =>
      'url' in server ? [passwordOf(server.url), ...namedSecrets(server.headers)] : namedSecrets(server.env),
    ),
    ...[...urls, ...Object.values(config.sql ?? {}).map(({ url }) => url)].map(passwordOf),
    ...namedSecrets(config.sandbox?.env),
    ...(config.workspaces?.repos ?? []).map(passwordOf),
    ...[...Object.values(config.webhooks), ...Object.values(config.triggers)].flatMap(({ secret }) =>
      [secret].flat().map((each) => each.replace(/^whsec_/, '')),
    ),
    ...Object.values(config.channels).flatMap(channelSecrets),
    config.oidc?.clientSecret,
    ...more,
  ]
  return [
    ...(config.redaction?.secrets ?? []),
    ...Object.values(config.browser?.credentials ?? {}).flatMap(({ secrets }) => Object.values(secrets)),
    ...gathered.filter((secret) => secret !== undefined).filter(({ length }) => length >= SHORTEST_GATHERED),
  ]
}
