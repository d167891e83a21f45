// The pieces of a conversation with a model.

import { type ReactNode, useState } from 'react'
import { plural } from '../format.js'
import type { ModelCall, SentMessage, SentRequest } from '../types.js'
import { FileView } from '../ui/file.js'
import { Badge } from '../ui/status.js'
import { Text } from '../ui/text.js'
import { Value } from '../ui/value.js'

/** What it holds is drawn, and read from the server, only once it is open. */
export function Fold({ title, children }: { title: ReactNode; children: ReactNode }): ReactNode {
  const [open, setOpen] = useState(false)
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {open && children}
    </details>
  )
}

type MessageProps = {
  message: SentMessage
  speaker?: string
  badge?: string
  failed?: boolean
  /** The ids of its calls that did not run as it has them. */
  replaced?: Set<string>
}

function speakerOf({ role, tool }: SentMessage, failed: boolean): string {
  if (role !== 'tool') return role === 'user' ? 'To the model' : 'Model'
  return `${failed ? 'Error from' : 'Result of'} ${tool ?? 'a tool'}`
}

export function Message({ message, speaker, badge, failed = false, replaced }: MessageProps): ReactNode {
  const { role, text, reasoning, files = [], calls = [], callId } = message
  return (
    <div className="message" data-role={role}>
      <span className="row tight">
        <span className={failed ? 'speaker bad' : 'speaker'}>
          <Text text={speaker ?? speakerOf(message, failed)} first={100} />
        </span>
        {callId && <code className="muted call-id">{callId}</code>}
        {badge && <Badge tone="info">{badge}</Badge>}
      </span>
      {reasoning && (
        <Fold title="Reasoning">
          <Text text={reasoning} />
        </Fold>
      )}
      {text && <Text text={text} first={role === 'tool' ? 500 : undefined} />}
      {files.map((file) => (
        <FileView key={file.id} file={file} />
      ))}
      {calls.map(({ id, name, args }, index) => (
        <div key={index} className="call">
          <code>
            <Text text={name} first={100} /> <span className="muted call-id">{id}</span>
          </code>
          {replaced?.has(id ?? '') ? (
            <Fold title="Proposed arguments, which a person changed">
              <Value value={args} />
            </Fold>
          ) : (
            <Value value={args} />
          )}
        </div>
      ))}
    </div>
  )
}

export function isEdited({ calls = [] }: SentMessage, { changes }: ModelCall): boolean {
  return calls.some(({ id, name }) => changes?.edited.some(({ callId, tool }) => (id ? id === callId : name === tool)))
}

/** Messages of this call's request. Those from `newFrom` on are marked. */
export function Messages({
  call,
  messages,
  newFrom = Infinity,
}: {
  call: ModelCall
  messages: SentMessage[]
  newFrom?: number
}): ReactNode {
  return messages.map((message, index) => (
    <Message
      key={index}
      message={message}
      speaker={isEdited(message, call) ? "As it ran, after a person's edit" : undefined}
      badge={index >= newFrom ? 'New' : undefined}
      failed={call.changes?.failed.includes(message.callId ?? '')}
    />
  ))
}

export function Instructions({ text }: { text: string | null | undefined }): ReactNode {
  return text ? <Message message={{ role: 'user', text }} speaker="Instructions" /> : null
}

export function Tools({ tools }: Pick<SentRequest, 'tools'>): ReactNode {
  if (tools.length === 0) return null
  return (
    <div className="message">
      <span className="speaker">{plural(tools.length, 'tool')} on offer</span>
      {tools.map(({ name, description, input }, index) => (
        <Fold key={index} title={<code>{name}</code>}>
          <div className="stack tight">
            <Text text={description} />
            {input !== null && <Value value={input} />}
          </div>
        </Fold>
      ))}
    </div>
  )
}

export function Missing({ missing }: Pick<SentRequest, 'missing'>): ReactNode {
  if (missing === 0) return null
  return (
    <p className="muted">{plural(missing, 'message')} went with an earlier run of the thread, which was deleted.</p>
  )
}

/** What came back: a reply, an error, or a reply that could not be used and why. */
export function Outcome({
  call: { reply, error },
  ...more
}: { call: ModelCall } & Pick<MessageProps, 'speaker' | 'replaced'>): ReactNode {
  return (
    <>
      {reply && <Message message={{ role: 'assistant', ...reply }} {...more} />}
      {error !== null && <Message message={{ role: 'user', text: error }} speaker="The call failed" failed />}
    </>
  )
}
