import { describe, expect, test } from 'vitest'
import { resolveConfig } from '../../config/load.js'
import { readSettings } from '../../config/settings.js'

const FILE = '/project/belay.config.ts'
const resolve = (written, env = {}) => resolveConfig(written, readSettings(env, '/elsewhere'), FILE)
const tool = (changes = {}) => ({
  name: 'refund',
  description: 'Refunds.',
  input: { type: 'object' },
  risk: 'read',
  run() {},
  ...changes,
})
const policy = (fields) => ({ policies: [{ tool: 'refund', ...fields }] })
const undone = (undo, risk = 'irreversible') => ({
  tools: [tool({ name: 'charge', risk: 'irreversible', undo, poll() {}, cancel() {} }), tool({ risk })],
})

test.each(['refund', 'delete_file', 'crm.drop'])('%s may undo a tool', (name) => {
  const undo = { tool: name, args: { id: '${{ result.id + args.id }}' } }
  const config = resolve({
    ...undone(undo),
    ...policy({ allow: true }),
    mcp: { crm: { command: 'x', undo: { add: undo } } },
  })
  expect(config).toMatchObject({
    tools: [{ undo }, {}],
    mcp: { crm: { undo: { add: undo } } },
    policies: [{ allow: true }],
  })
})

test('an empty config gets its defaults', () => {
  expect(resolve({})).toEqual({
    file: FILE,
    models: {},
    tools: [],
    mcp: {},
    policies: [],
    keys: [],
    selfApproval: true,
    tenants: {},
    people: [],
    channels: {},
    api: { requestsPerMinute: 30_000, wrongKeysPerMinute: 20, maxBodyBytes: 10 * 1024 * 1024 },
    webhooks: {},
    worker: { heartbeatTimeoutMs: 5000, missingTimeoutMs: 300_000 },
  })
})

test.each([
  ['shop.a1b2c.tmprl.cloud:7233', {}, 60_000],
  ['eu-central-1.aws.api.temporal.io:7233', {}, 60_000],
  ['shop.a1b2c.tmprl.cloud:7233', { heartbeatTimeout: '20s' }, 20_000],
  ['temporal.example.com:7233', {}, 5000],
])('heartbeats are rare where they are billed: %s %j', (TEMPORAL_ADDRESS, worker, ms) => {
  expect(resolve({ worker }, { TEMPORAL_ADDRESS }).worker.heartbeatTimeoutMs).toBe(ms)
})

test("durations are read, and paths start from the file's folder", () => {
  const config = resolve({
    worker: { heartbeatTimeout: '1.5s', continueAsNewAfter: 200 },
    models: { taped: { model: 'm', recording: { file: 'calls.jsonl', mode: 'replay' } } },
    mcp: { local: { command: './server', cwd: 'mcp' }, named: { command: 'npx' } },
    sandbox: { commands: ['git', 'bin/lint'], readOnlyPaths: ['../toolchain'] },
    workspaces: { repos: ['repos/*', 'https://git.example.com/team/*', 'git@example.com:team/app'] },
    skills: ['skills'],
  })
  expect(config).toMatchObject({
    worker: { heartbeatTimeoutMs: 1500, continueAsNewAfter: 200 },
    models: { taped: { recording: { file: '/project/calls.jsonl' } } },
    mcp: { local: { command: '/project/server', cwd: '/project/mcp' }, named: { command: 'npx' } },
    sandbox: { commands: ['git', '/project/bin/lint'], readOnlyPaths: ['/toolchain'] },
    workspaces: { repos: ['/project/repos/*', 'https://git.example.com/team/*', 'git@example.com:team/app'] },
    skills: ['/project/skills'],
  })
})

test('policies with expressions pass unchanged', () => {
  const { policies } = policy({
    if: '${{ args.amount > 500 }}',
    gate: { approvals: '${{ args.amount > 900 ? 2 : 1 }}', title: 'From ${{ caller.name }}' },
  })
  expect(resolve({ policies }).policies).toEqual(policies)
})

test.each(
  [
    [{ tool: [] }, 'unknown field "tool" (did you mean "tools"?)'],
    [{ selfApproval: false }, 'selfApproval: false needs at least two keys'],
    [{ keys: [{ name: 'ops', key: 'two words', roles: ['read'] }] }, 'keys[0] (ops).key: must be printable ASCII'],
    [{ retention: 30 }, 'retention: 30 is not a duration'],
    [{ api: { maxBodyBytes: 2 ** 30 } }, 'api.maxBodyBytes: must be at most'],
    [{ webhooks: { chat: { url: 'https://example.com', secret: 'whsec_c2hvcnQ=' } } }, 'chat.secret: must be whsec_'],
    [{ webhooks: { chat: { url: 'https://a:b@example.com' } } }, 'chat.url: must not hold a user name'],
    [{ tools: [tool({ risk: undefined })] }, 'tools[0] (refund).risk: is required'],
    [{ tools: [tool({ risk: 'safe' })] }, 'must be one of read, reversible, costly, irreversible'],
    [
      { tools: [tool({ idempotant: true })] },
      'tools[0] (refund): unknown field "idempotant" (did you mean "idempotent"?)',
    ],
    [{ tools: [tool(), tool()] }, 'tools[1] (refund): another tool has this name'],
    [{ tools: [undefined] }, 'tools[0]: is required'],
    [{ tools: [tool({ timeout: 30 })] }, 'tools[0] (refund).timeout: 30 is not a duration'],
    [{ tools: [tool({ run: undefined })] }, 'run: must be a function'],
    [{ tools: [tool({ input: { type: 'objet' } })] }, 'tools[0] (refund).input:'],
    [{ tools: [tool({ local: true, risk: 'irreversible' })] }, 'local: is only for tools whose risk is read'],
    [{ tools: [tool({ name: 'send mail' })] }, 'name: must be 1 to 128 letters'],
    [{ tools: [tool({ name: 'ask_user' })] }, 'name: is reserved'],
    [{ tools: [tool({ name: 'graph.report' })] }, 'name: is reserved'],
    [{ models: { a: {} } }, 'models.a.model: is required'],
    [{ models: { a: { model: 'm', baseUrl: 'localhost:8080' } } }, 'models.a.baseUrl: must be a URL'],
    [{ models: { a: { model: 'm', fallback: 'constructor' } } }, 'no model is named "constructor"'],
    [{ models: { a: { model: 'm', fallback: 'b' }, b: { model: 'm', fallback: 'a' } } }, 'goes in a circle: a → b → a'],
    [policy({}), 'policies[0] (refund): needs exactly one of deny, gate, allow and require'],
    [policy({ allow: true, gate: {} }), 'needs exactly one of deny, gate, allow and require'],
    [policy({ require: 'true' }), 'expected: is required beside require'],
    [policy({ require: true, expected: 'x' }), 'require: must be an expression, or a function'],
    [policy({ require: 'output == 1', expected: 'x' }), 'reads "output", but a rule sees only args, tool, calls'],
    [policy({ deny: 'No.', expected: 'x' }), 'expected: belongs to a policy with require'],
    [policy({ allow: false }), 'allow: can only be true'],
    [{ tools: [tool({ undo: { tool: 'add_note' } })] }, 'undo: a read tool has nothing to undo'],
    [{ tools: [tool({ local: true, poll() {} })] }, 'poll: a local tool has to answer at once'],
    [{ tools: [tool({ poll: '30s' })] }, 'poll: must be a function'],
    [{ tools: [tool({ cancel: true })] }, 'cancel: must be a function'],
    [undone({ tool: 'refnud' }), 'tools[0] (charge).undo.tool: no tool is named "refnud" (did you mean "refund"?)'],
    [undone({ tool: 'crm.delete' }), 'no tool is named "crm.delete"'],
    [undone({ tool: 'refund' }, 'read'), '"refund" is a read tool, so it cannot undo'],
    [undone({ tool: 'refund', args: 'id' }), 'undo.args: must be an object'],
    [undone({ tool: 'refund', args: { id: '${{ result. }}' } }), 'undo.args: `result.`'],
    [undone({ tool: 'refund', args: { id: '${{ input.id }}' } }), 'reads "input", but an undo sees only args, result'],
    [{ mcp: { crm: { command: 'x', undo: { add: { tool: 'drop' } } } } }, 'write "crm.drop"'],
    [policy({ if: 'args.amount >', deny: 'no' }), 'policies[0] (refund).if: `args.amount >`'],
    [policy({ if: 'amount > 5', deny: 'no' }), 'reads "amount", but a policy sees only args, tool, caller'],
    [policy({ gate: { approvals: 0 } }), 'gate.approvals: must be a whole number above zero'],
    [policy({ gate: { show: ['${{ input.x }}'] } }), 'gate.show: reads "input"'],
    [
      { keys: [{ name: 'ops', key: undefined, roles: ['read'] }] },
      'keys[0] (ops): needs exactly one of key and sha256',
    ],
    [
      { keys: ['a', 'b'].map((name) => ({ name, key: 'same', roles: ['read'] })) },
      'keys[1] (b): another key has the same secret',
    ],
    [{ mcp: { 'my docs': { command: 'x' } } }, 'mcp.my docs: a name may hold only'],
    [{ mcp: { docs: { url: 'https://example.com', args: [] } } }, 'mcp.docs: unknown field "args"'],
    [{ fetch: { hosts: ['https://example.com'] } }, 'fetch.hosts[0]: must be a host name'],
    [{ redaction: { patterns: { badge: '(' } } }, 'redaction.patterns.badge: Invalid regular expression'],
    [{ graphs: 'nowhere' }, 'graphs: /project/nowhere is not a folder'],
    [{ worker: { heartbeatTimeout: '0s' } }, 'worker.heartbeatTimeout: "0s" is not a duration above zero'],
  ].map(([written, message]) => ({ written, message })),
)('refuses with: $message', ({ written, message }) => {
  expect(() => resolve(written)).toThrow(`${FILE} is not valid:`)
  expect(() => resolve(written)).toThrow(String(message))
})

describe('the default model', () => {
  const local = { OPENAI_BASE_URL: 'http://localhost:8080/v1/', BELAY_MODEL: 'small' }

  test('comes from the environment, and may be a fallback', () => {
    const { models } = resolve({ models: { big: { model: 'big', fallback: 'default' } } }, local)
    expect(models.default).toEqual({ model: 'small', baseUrl: 'http://localhost:8080/v1' })
  })

  test("is the config's own when it has one", () => {
    expect(resolve({ models: { default: { model: 'mine' } } }, local).models.default).toEqual({ model: 'mine' })
  })

  test('is not made from empty variables, nor from a key that other models use', () => {
    expect(resolve({}, { OPENAI_API_KEY: '', BELAY_MODEL: ' ' }).models).toEqual({})
    expect(resolve({ models: { big: { model: 'big' } } }, { OPENAI_API_KEY: 'k' }).models.default).toBeUndefined()
  })

  test.each([
    [{ OPENAI_API_KEY: 'k' }, 'Found OPENAI_API_KEY, but not BELAY_MODEL'],
    [{ BELAY_MODEL: 'small' }, 'Set OPENAI_API_KEY for OpenAI, or OPENAI_BASE_URL'],
    [{ ...local, OPENAI_BASE_URL: 'localhost:8080' }, 'OPENAI_BASE_URL must be a URL'],
  ])('%o is explained', (env, message) => {
    expect(() => resolve({}, env)).toThrow(message)
  })
})
