// What the formats from 2 on store beyond the runs of scenario.ts. Cases may be added here, never changed.
// `leave` makes the data that a fixture records, and gives what `resume` needs in order to go on from it in a later release.

import { Webhook } from 'standardwebhooks'
import { expect } from 'vitest'
import { graph, z } from '../../sdk/index.js'
import { eventually } from '../support/api-client.js'
import { spyTool } from '../support/belay.js'
import { ALL_ROLES, clientOf, key } from '../support/keys.js'

const SECRET = `whsec_${btoa('s'.repeat(32))}`
const LARGE = 'A value that is stored by reference. '.repeat(1000)

const undo = { tool: 'release', args: { id: '${{ result.id }}' } }
export const tools = {
  archive: spyTool('archive', 'irreversible'),
  hold: spyTool('hold', 'reversible', { undo }),
  release: spyTool('release', 'reversible'),
  render: spyTool('render', 'reversible'),
  book: spyTool('book', 'irreversible'),
}

const doubled = graph('doubled', { input: z.object({ amount: z.number() }) }, (g) => {
  const review = g.approval('review', {})
  return g.code('double', { amount: g.input.amount }, ({ amount }) => 2 * amount, { needs: [review] })
})

export const config = {
  tools: Object.values(tools).map(({ definition }) => definition),
  graphs: [doubled],
  keys: [key('ops', ALL_ROLES), key('app', [...ALL_ROLES, 'chat', 'delegate'])],
  policies: [{ tool: 'book', require: "!calls.exists(c, c.tool == 'book')", expected: 'one booking in a thread' }],
  triggers: { signup: { graph: 'doubled', secret: SECRET } },
}

/** The scripted model books when it is asked to, and otherwise repeats the last message. */
export function script({ messages }) {
  const { role, content } = messages.at(-1)
  return role === 'user' && content.startsWith('Book') ? { calls: [{ name: 'book', args: { content } }] } : content
}

const member = (belay, user, roles, tenant = 'acme') => clientOf(belay, 'app', { user, tenant, roles })

async function say(belay, text) {
  const message = { id: text.replace(/\W/g, ''), role: 'user', parts: [{ type: 'text', text }] }
  await member(belay, 'u1', ['chat']).post('/v1/chat/desk', { id: 'help', messages: [message] })
  return (await belay.all('/v1/runs?graph=desk'))[0].id
}

function deliver(belay) {
  const [id, now, body] = ['delivery-1', new Date(), { amount: 4 }]
  return belay.post('/v1/triggers/signup', body, {
    'webhook-id': id,
    'webhook-timestamp': String(Math.floor(now / 1000)),
    'webhook-signature': new Webhook(SECRET).sign(id, now, JSON.stringify(body)),
  })
}

const held = (name) => ({
  name,
  undo: ['failure'],
  nodes: { hold: { type: 'tool', tool: 'hold', args: { id: name } }, review: { type: 'approval', needs: ['hold'] } },
})

export const CASES = {
  "a tenant's run with a file, a large value and one of two votes": {
    async leave(belay) {
      const user = member(belay, 'u1')
      const file = await user.post('/v1/files?name=note.txt', 'Keep this.', { 'content-type': 'text/plain' })
      const archive = { type: 'tool', tool: 'archive', args: '${{ input }}', gate: { approvals: 2 } }
      const name = await belay.upload({ name: 'archived', nodes: { archive } })
      const { id } = await user.post('/v1/runs', { graph: name, input: { file, large: LARGE } })
      await member(belay, 'u2', ['approve']).decideNext(id)
      return { id }
    },
    async resume(belay, { id }) {
      expect((await member(belay, 'u1', ['read'], 'other').request('GET', `/v1/runs/${id}`)).status).toBe(404)
      const [{ decisions }] = await belay.pending(id)
      expect(decisions).toMatchObject([{ by: 'u2', byTenant: 'acme' }])
      tools.archive.behave = async ({ file, large }, { files, caller }) => [await files.text(file), large, caller.user]
      await member(belay, 'u3', ['approve']).decideNext(id)
      expect((await belay.ended(id)).output).toEqual({ archive: ['Keep this.', LARGE, 'u1'] })
      expect(tools.archive.calls).toHaveLength(1)
    },
  },

  'an effect that has yet to be undone': {
    leave: (belay) => belay.run(held('standing')).then(({ id }) => ({ id })),
    async resume(belay, { id }) {
      await belay.decideNext(id, 'reject')
      expect((await belay.ended(id)).status).toBe('failed')
      expect([tools.hold.calls, tools.release.calls]).toEqual([[], [{ id: 'standing' }]])
    },
  },

  'an effect that has been undone': {
    async leave(belay) {
      const id = await belay.start(held('undone'))
      await belay.decideNext(id, 'reject')
      await belay.ended(id)
      return { id }
    },
    async resume(belay, { id }) {
      await belay.post(`/v1/runs/${id}/retry`)
      await belay.decideNext(id)
      expect((await belay.ended(id)).status).toBe('succeeded')
      expect([tools.hold.calls, tools.release.calls]).toEqual([[{ id: 'undone' }], []])
    },
  },

  'an effect that a fork relies on': {
    async leave(belay) {
      const id = await belay.start(held('forked'))
      await belay.decideNext(id)
      await belay.ended(id)
      return { id }
    },
    async resume(belay, { id }) {
      const fork = await belay.post(`/v1/runs/${id}/fork`, { from: 'review' })
      await belay.decideNext(fork.id)
      expect((await belay.ended(fork.id)).status).toBe('succeeded')
      expect(tools.hold.calls).toEqual([])
    },
  },

  'a call that waits for its callback': {
    async leave(belay) {
      let path
      tools.render.behave = (_args, context) => {
        path = new URL(context.callbackUrl).pathname
        // A fixture is opened for years.
        return context.pending({ timeout: '36500d' })
      }
      const { id } = await belay.run({ name: 'rendered', nodes: { render: { type: 'tool', tool: 'render' } } })
      return { id, path }
    },
    async resume(belay, { id, path }) {
      await belay.post(path, { frames: 3 })
      expect((await belay.ended(id)).output).toEqual({ render: { frames: 3 } })
      expect(tools.render.calls).toEqual([])
    },
  },

  'a chat whose rule counts an earlier effect': {
    async leave(belay) {
      const reply = { type: 'agent', prompt: '${{ input.message }}', tools: ['book'] }
      await belay.upload({ name: 'desk', serve: ['chat'], nodes: { reply }, output: '${{ nodes.reply }}' })
      const id = await say(belay, 'Book Monday.')
      await belay.decideNext(id)
      await belay.ended(id)
      return { id }
    },
    async resume(belay) {
      const id = await say(belay, 'Book Friday.')
      expect((await belay.ended(id)).output).toContain('one booking in a thread')
      expect(belay.model.requests[0].messages[0]).toMatchObject({ content: 'Book Monday.' })
      expect(tools.book.calls).toEqual([])
    },
  },

  "a webhook's run that has yet to call its graph's function": {
    async leave(belay) {
      const { runId: id } = await deliver(belay)
      await belay.pending(id)
      return { id }
    },
    async resume(belay, { id }) {
      expect(await deliver(belay)).toEqual({ status: 'repeated', runId: id })
      await belay.decideNext(id)
      expect((await belay.ended(id)).output).toBe(8)
    },
  },
}

/** What the API shows of a run that no later release may lose or change. */
export async function viewOf(belay, id) {
  const { input, output, error, owner, graph, thread, usage } = await belay.settled(id)
  const [effects, approvals, transcript, calls] = await Promise.all(
    [`runs/${id}/effects`, `approvals?runId=${id}`, `runs/${id}/transcript?node=reply`, `runs/${id}/model-calls`].map(
      (path) => belay.all(`/v1/${path}`),
    ),
  )
  const requests = await Promise.all(calls.map((call) => belay.get(`/v1/runs/${id}/model-calls/${call.id}/body`)))
  return { input, output, error, owner, graph, thread, usage, effects, approvals, transcript, requests }
}

/** The Temporal that a fixture is opened on has never seen its runs, so one that was waiting gets a new workflow. */
export async function untilTakenUp(belay, id) {
  if ((await belay.get(`/v1/runs/${id}`)).endedAt === null)
    await eventually(async () => (await belay.events(id, 'run.started')).length > 1)
}
