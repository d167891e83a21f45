// The tools. What a call does depends on its arguments and on the outside world.

import { catalogueOf, Toolbox } from '../../../harness/tools/toolbox.js'
import { current } from '../clock.js'
import { hashOf } from '../random.js'
import { brief } from './world.js'

/** It is above the size up to which a value stands where it is used. */
export const LARGE_TEXT = 'x'.repeat(33 * 1024)
/** The operator lets `charge` run unasked up to this `n`. */
export const ALLOWED_UP_TO = 2
/** These are all long waits, which run out only when nothing else can move. */
const ORDER = { every: '21s', lateMs: 25_000, timeout: '70s' }

const errorWith = (message, fields) => Object.assign(new Error(message), fields)
const connectionLost = () => errorWith('The connection was lost.', { code: 'ECONNRESET' })

/** A call is marked `harmless` once its caller has been given proof that nothing came of it. */
async function receive(tool, given, { idempotencyKey: key }) {
  const { clock, world } = current
  const args = brief(given)
  const isFirst = !world.calls.some((call) => call.key === key)
  const call = world.noteCall(key, JSON.stringify([tool, args]), { tool, args })
  await clock.pass()
  if (args.mode === 'stalls' && isFirst) throw errorWith('The gateway gave up.', { status: 504 })
  if (!world.refuses(args.mode, args.at, args.n)) return call
  const proof = [{ retryable: true }, { status: 409 }, { status: 409 }][hashOf(args.at) % 8]
  call.harmless = proof !== undefined
  throw errorWith('The service is down.', { retryable: false, ...proof })
}

async function read(args, context) {
  await receive('look', args, context)
  const n = hashOf(args.at, args.n, current.world.standingAt(args.watched)) % 5
  return args.mode === 'large' ? { n, text: LARGE_TEXT } : { n }
}

async function change(args, context) {
  const { clock, world } = current
  const call = await receive(this.name, args, context)
  const known = this.idempotent ? world.effectWith(call.key) : undefined
  const result = known?.result ?? world.apply(call)
  await clock.pass()
  if (args.mode === 'drops' && known === undefined) throw connectionLost()
  return result
}

/** A change that `sticks` cannot be taken back until a person has looked into the failure. */
async function takeBack(args, context) {
  const { clock, world } = current
  const call = await receive(this.name, args, context)
  const wasFreed = world.askedToUndo(args.id).some(({ kind, status }) => kind === 'escalation' && status === 'approved')
  if (args.mode === 'sticks' && !wasFreed) throw errorWith('It is stuck.')
  const result = world.reverse(args.id, call)
  await clock.pass()
  if (args.mode === 'drops') throw connectionLost()
  return result
}

async function reconcile(_, { idempotencyKey }) {
  await current.clock.pass()
  const effect = current.world.effectWith(idempotencyKey)
  return { done: effect !== undefined, result: effect?.result }
}

/** The change is made when the order `ends`. Unless it is polled for, its result is then posted, and some twice. */
async function placeOrder(args, context) {
  const { clock, world } = current
  const call = await receive(this.name, args, context)
  const url = this.poll ? undefined : context.callbackUrl
  const complete = async () => {
    const result = world.apply(call)
    if (url === undefined) return
    const again = [0, ORDER.lateMs][hashOf(args.at) % 4]
    if (again !== undefined) clock.after(again + clock.latency(), () => void world.post(url, result), { actor: {} })
    await new Promise((resolve) => clock.soon(() => void world.post(url, result).then(resolve), { actor: {} }))
  }
  const { actor } = clock
  const order = { call }
  world.orders.set(call.key, order)
  // Without `cancel`, a lost order goes to a person, who has it placed again for as long as it is lost.
  const isFirst = world.calls.find(({ key }) => key === call.key) === call
  const isLost = args.ends === 'never' && (this.cancel ? !world.mended : isFirst)
  const delayMs = args.ends === 'late' ? ORDER.lateMs : clock.latency()
  if (args.ends === 'early') await new Promise((resolve) => complete().then(() => clock.soon(resolve, { actor })))
  else if (!isLost) order.completion = clock.after(delayMs, () => void complete(), { actor: {} })
  await clock.pass()
  if (args.mode === 'drops' && world.effectWith(call.key)) throw connectionLost()
  return context.pending({ timeout: ORDER.timeout, state: call.key, every: this.poll && ORDER.every })
}

async function poll(key, context) {
  await current.clock.pass()
  return current.world.effectWith(key)?.result ?? context.pending()
}

async function cancel(key) {
  const { clock, world } = current
  await clock.pass()
  const call = world.orders.get(key)?.call
  if (!world.stopOrder(key)) throw new Error('It has been done already.')
  if (call) call.harmless = true
  await clock.pass()
}

export const undoWith = (tool) => ({
  tool,
  args: { id: '${{ result.id }}', n: '${{ args.n }}', mode: "${{ coalesce(args.undoing, '') }}" },
})

const TOOLS = [
  { name: 'look', risk: 'read', run: read },
  { name: 'glance', risk: 'read', run: read, local: true },
  { name: 'hang', risk: 'read', run: () => new Promise(() => {}), timeout: '1h' },
  { name: 'save', risk: 'reversible', run: change },
  { name: 'put', risk: 'reversible', run: change, idempotent: true },
  { name: 'post', risk: 'reversible', run: change, reconcile },
  { name: 'pay', risk: 'irreversible', run: change },
  { name: 'book', risk: 'reversible', run: change, undo: undoWith('unbook') },
  { name: 'charge', risk: 'irreversible', run: change, undo: undoWith('refund') },
  { name: 'unbook', risk: 'reversible', run: takeBack },
  { name: 'refund', risk: 'irreversible', run: takeBack },
  { name: 'render', risk: 'reversible', run: placeOrder, cancel, undo: undoWith('unbook') },
  { name: 'track', risk: 'reversible', run: placeOrder, cancel, poll },
  { name: 'ship', risk: 'irreversible', run: placeOrder, undo: undoWith('unbook') },
].map((tool) => ({ description: tool.name, input: { type: 'object' }, timeout: '1s', ...tool }))

export const isIrreversible = (name) => TOOLS.some((tool) => tool.name === name && tool.risk === 'irreversible')
export const toolbox = new Toolbox(TOOLS, [], undefined)
export const CONFIG = {
  models: { default: { model: 'simulated' } },
  tools: [],
  graphs: [],
  policies: [{ tool: 'charge', if: `args.n <= ${ALLOWED_UP_TO}`, allow: true }],
  keys: [],
  tenants: {},
  selfApproval: true,
}
export const CATALOGUE = catalogueOf(
  CONFIG,
  TOOLS.map((tool) => toolbox.find(tool).spec),
)
