import type { ChannelConfig } from '../contract/channels.js'
import type { Config } from '../contract/config.js'

/** Shorter ones are stand-ins such as `ollama` or `postgres`, and would turn up in ordinary text. */
const SHORTEST_GATHERED = 10
const NAMES_A_SECRET = /key|token|secret|pass|auth|credential|cookie/i
/** This is stricter, as a URL's query and a program's flags have settings such as `--auth-mode` and `--key-file`. */
const ENDS_IN_A_SECRET = /(key|token|secret|password)$/i
/** Git hosts take a token in place of the user's name. A real name is shorter, or has no digit. */
const TOKEN_AS_USER = /^(?=.*\d).{20,}$/

function decoded(text: string): string {
  try {
    return decodeURIComponent(text)
  } catch {
    return text
  }
}

function secretsInUrl(url: string | undefined): string[] {
  if (url === undefined || !URL.canParse(url)) return []
  const { protocol, username, password, searchParams } = new URL(url)
  const token = /^https?:$/.test(protocol) && TOKEN_AS_USER.test(username) ? [decoded(username)] : []
  const inQuery = [...searchParams].flatMap(([name, value]) => (ENDS_IN_A_SECRET.test(name) ? [value] : []))
  return [decoded(password), ...token, ...inQuery]
}

/** For headers and environment variables. A value such as that of `DATABASE_URL` holds a secret whatever its name. */
function secretsInFields(values: Record<string, string> = {}): string[] {
  return Object.entries(values).flatMap(([name, value]) => [
    ...(NAMES_A_SECRET.test(name) ? [value.replace(/^(Bearer|Basic) /i, '')] : []),
    ...secretsInUrl(value),
  ])
}

/** A flag's value follows it after `=`, or as the next argument. */
function secretsInArguments(args: string[] = []): string[] {
  const words = args.flatMap((arg) => /^(-[\w-]+)=(.*)$/s.exec(arg)?.slice(1) ?? [arg])
  return words.flatMap((word, index) => {
    const flag = words[index - 1] ?? ''
    const isSecret = flag.startsWith('-') && ENDS_IN_A_SECRET.test(flag) && !word.startsWith('--')
    return [...(isSecret ? [word] : []), ...secretsInUrl(word)]
  })
}

function channelSecrets(channel: ChannelConfig): (string | undefined)[] {
  switch (channel.type) {
    case 'slack':
      return [channel.botToken, channel.signingSecret, channel.appToken, ...secretsInUrl(channel.apiUrl)]
    case 'email':
      return secretsInUrl(channel.url)
  }
}

/** `redaction.secrets`, and the keys and passwords that stand elsewhere in the config or in `urls`. */
export function secretsOf(config: Config, urls: (string | undefined)[], more: (string | undefined)[]): string[] {
  const servers = Object.values(config.mcp)
  const gathered = [
    ...Object.values(config.models).flatMap((model) => [
      model.apiKey,
      ...secretsInUrl(model.baseUrl),
      ...secretsInFields(model.headers),
    ]),
    ...config.keys.map(({ key }) => key),
    ...servers.flatMap((server) =>
      'url' in server
        ? [...secretsInUrl(server.url), ...secretsInFields(server.headers)]
        : [...secretsInFields(server.env), ...secretsInArguments(server.args)],
    ),
    ...[
      ...urls,
      ...[...Object.values(config.sql ?? {}), ...Object.values(config.webhooks)].map(({ url }) => url),
    ].flatMap(secretsInUrl),
    ...secretsInFields(config.sandbox?.env),
    ...(config.workspaces?.repos ?? []).flatMap(secretsInUrl),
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
