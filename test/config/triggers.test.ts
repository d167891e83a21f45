import { expect, test } from 'vitest'
import { verify } from '../../api/triggers/schemes.js'
import { resolveConfig } from '../../config/load.js'
import { readSettings } from '../../config/settings.js'

const resolve = (config) => resolveConfig(config, readSettings({}))
const trigger = (more) => ({
  triggers: { hook: { graph: 'triage', scheme: 'github', secret: 'a shared secret', ...more } },
})

test.each([
  [trigger({ secret: undefined }), 'triggers.hook.secret: must be a text or a list of such (is its environment'],
  [trigger({ secret: '' }), 'triggers.hook.secret: must'],
  [trigger({ scheme: undefined }), 'triggers.hook.secret: must be whsec_'],
  [trigger({ scheme: 'gitlab' }), 'must be one of standard, github, stripe'],
  [trigger({ input: { a: '${{ input.a }}' } }), `reads "input", but a trigger's input sees only body, headers, files`],
  [trigger({ if: 'body.action ==' }), 'triggers.hook.if: `body.action ==`'],
  [trigger({ if: "headers['X-GitHub-Event'] == 'push'" }), 'in lower case'],
  [trigger({ input: '${{ headers.authorization }}' }), 'may hold a secret'],
  [trigger({ tenant: '${{ headers.shop }}' }), 'triggers.hook.tenant: cannot come from headers'],
  [{ ...trigger(), keys: [{ name: 'trigger:hook', key: 'k', roles: ['submit'] }] }, 'would own its runs'],
  ...['*', 'null', 'https://*.example.com', 'https://example.com/', 'example.com'].map((origin) => [
    { api: { cors: [origin] } },
    'api.cors[0]: must be an origin',
  ]),
])('a mistake in a trigger or an origin is refused at the start (%#)', (config, message) => {
  expect(() => resolve(config)).toThrow(message)
})

test("GitHub's published example verifies, and no other body does", () => {
  const { hook } = resolve(trigger({ secret: "It's a Secret to Everybody" })).triggers
  const headers = { 'x-hub-signature-256': 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17' }
  expect(() => verify(hook, { headers, bytes: Buffer.from('Hello, World!') })).not.toThrow()
  expect(() => verify(hook, { headers, bytes: Buffer.from('Hello, World?') })).toThrow('signature')
})
