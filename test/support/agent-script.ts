// Helpers for scripting what an agent's model says, and for reading what it was sent.

export const call = (name, args = {}) => ({ calls: [{ name, args }] })
export const calls = (...each) => ({ calls: each.map(([name, args = {}]) => ({ name, args })) })

/** A script that gives these replies in turn. A function among them is called like a script. */
export function inTurn(...replies) {
  return (...args) => {
    if (replies.length === 0) throw new Error('The script has no reply left')
    const reply = replies.shift()
    return typeof reply === 'function' ? reply(...args) : reply
  }
}

/** A graph of one agent, named `work`, whose output is the graph's. */
export const agentGraph = (fields = {}, graph = {}) => ({
  nodes: { work: { type: 'agent', prompt: 'Do the job.', ...fields } },
  output: '${{ nodes.work }}',
  ...graph,
})

export const lastSaid = (request) => request.messages.at(-1).content
const textLastSaid = (request) => lastSaid(request)?.[0]?.text ?? lastSaid(request)
/** How often the model has replied, without what stands in for a reply between a result and a user's message. */
export const repliesIn = ({ messages }) =>
  messages.filter(({ role, content }) => role === 'assistant' && content !== '(no reply)').length
export const toolResults = (request) => request.messages.filter(({ role }) => role === 'tool').map((m) => m.content)
export const toolNames = (request) => (request.tools ?? []).map((tool) => tool.function.name)
export const isJudging = (request) => textLastSaid(request)?.startsWith('<rubric>')
export const isSummarising = (request) => textLastSaid(request)?.startsWith('<record>')
export const verdict = (pass, reason = 'As it should be.') => JSON.stringify({ reason, pass })

/** A promise with its `open` function: a script or a tool awaits it to stay in flight. */
export function latch() {
  let open: (value?: unknown) => void
  const opened = new Promise((resolve) => {
    open = resolve
  })
  return Object.assign(opened, { open })
}
