import { useChat } from '@ai-sdk/react'
import { DefaultChatTransport } from 'ai'
import { useEffect } from 'react'
import { createRoot } from 'react-dom/client'

const API = '/v1/chat/support'
// A chat's id is the customer's own: others who use the same one have a chat of their own.
const CHAT_ID = 'help'
const transport = new DefaultChatTransport({ api: API })
const STATES = { 'output-available': 'done', 'output-denied': 'declined', 'output-error': 'failed' }

const sent = new Set()
const isAnswer = ({ state, providerExecuted }) =>
  state === 'approval-responded' || (state === 'output-available' && !providerExecuted)

/** The AI SDK's own conditions look only at the last message, and a decision's result may come below a question. */
function hasNewAnswer({ messages }) {
  const answers = messages.flatMap(({ parts }) => parts.filter(isAnswer))
  const known = sent.size
  for (const { approval, toolCallId } of answers) sent.add(approval?.id ?? toolCallId)
  return sent.size > known
}

const isBusy = ({ status }) => status === 'submitted' || status === 'streaming'

/** Between streams, this loads the history, picks up a reply that is under way, and waits for staff's decisions. */
function useStoredMessages({ status, setMessages, resumeStream }) {
  useEffect(() => {
    if (isBusy({ status })) return
    const left = new AbortController()
    async function follow(query) {
      const stored = await fetch(`${API}/${CHAT_ID}/messages${query}`, { signal: left.signal })
        .then((response) => response.json())
        .catch(() => ({}))
      if (left.signal.aborted) return
      if (stored.messages === undefined) return setTimeout(follow, 1000, '')
      const isUnsent = ({ id, role }) => role === 'user' && !stored.messages.some((each) => each.id === id)
      setMessages((shown) => [...stored.messages, ...shown.filter(isUnsent)])
      const statuses = stored.messages.map(({ metadata }) => metadata.status)
      if (statuses.includes('running')) resumeStream()
      else if (statuses.includes('waiting')) follow(`?seen=${stored.version}&wait=30`)
    }
    follow('')
    return () => left.abort()
  }, [status, setMessages, resumeStream])
}

function Ask({ label, button, disabled, onText }) {
  return (
    <form action={(form) => void onText(form.get('text'))}>
      <label>
        {label} <input name="text" required autoComplete="off" />
      </label>{' '}
      <button type="submit" disabled={disabled}>
        {button}
      </button>
    </form>
  )
}

function Part({ part, message, chat }) {
  if (part.type === 'text') return <p>{part.text}</p>
  if (part.type === 'data-draft') return part.data.text && <p>{part.data.text}</p>
  if (part.type !== 'dynamic-tool') return null
  const { toolName: tool, toolCallId, state, input } = part
  if (tool === 'ask_user' && state === 'input-available' && !part.providerExecuted) {
    const answer = (output) => chat.addToolOutput({ tool, toolCallId, output })
    return <Ask label={input.question} button="Answer" disabled={isBusy(chat)} onText={answer} />
  }
  if (tool === 'ask_user') return <p>{[input.question, part.output].filter(Boolean).join(' – ')}</p>
  const pending = message.metadata?.status === 'waiting' ? 'waiting for a supervisor' : 'working'
  return (
    <p>
      <small>{`${tool}: ${STATES[state] ?? pending}`}</small>
    </p>
  )
}

function Support() {
  const chat = useChat({ id: CHAT_ID, transport, sendAutomaticallyWhen: hasNewAnswer, onError: () => sent.clear() })
  useStoredMessages(chat)
  const stop = () =>
    fetch(`${API}/${CHAT_ID}/cancel`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ messageId: chat.messages.at(-1).id }),
    })
  return (
    <>
      <div role="log">
        {chat.messages.map((message) => (
          <article key={message.id} className={message.role}>
            {message.parts.map((part, index) => (
              <Part key={index} part={part} message={message} chat={chat} />
            ))}
          </article>
        ))}
      </div>
      {(chat.error || chat.messages.at(-1)?.metadata?.status === 'failed') && (
        <button type="button" onClick={() => chat.regenerate()}>
          Something went wrong. Try again
        </button>
      )}
      <Ask label="Message" button="Send" disabled={isBusy(chat)} onText={(text) => chat.sendMessage({ text })} />
      {isBusy(chat) && (
        <button type="button" onClick={stop}>
          Stop
        </button>
      )}
    </>
  )
}

createRoot(document.querySelector('main')).render(<Support />)
