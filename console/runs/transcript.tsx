// A node's conversation as its model had it: for each call, what was new in the request, and the reply.

import type { ReactNode } from 'react'
import { describeRecord } from '../../sdk/wording.js'
import { plural } from '../format.js'
import { callLink, changesOf, titleOf, useCall, useCalls } from '../requests/calls.js'
import { Fold, Instructions, isEdited, Message, Messages, Missing, Outcome, Tools } from '../requests/messages.js'
import { href } from '../router.js'
import type { ModelCall, Run } from '../types.js'
import { Section } from '../ui/layout.js'
import { Loaded, More } from '../ui/states.js'
import { Text } from '../ui/text.js'
import type { NodeLog } from './run-log.js'

/** The end of a reply that is being written is what there is to watch. */
const DRAFT_TAIL = 1400

type CallProps = { runId: string; call: ModelCall }

/** What a turn was sent before its new messages, as far as the turns above it do not show that. */
function Opening({ runId, call }: CallProps): ReactNode {
  const reading = useCall(runId, call.id)
  return (
    <Loaded from={reading}>
      {({ request, changes }) => {
        if (request === null || changes === null) return null
        const isFirst = changes.since?.runId !== runId
        const earlier = isFirst ? request.messages.slice(0, request.messages.length - changes.added.length) : []
        return (
          <>
            <Instructions text={isFirst ? request.instructions : changes.instructions} />
            {(isFirst || hasOtherTools(call)) && <Tools tools={request.tools} />}
            {isFirst && <Missing missing={request.missing} />}
            {earlier.length > 0 && (
              <Fold title={`Earlier in the thread: ${plural(earlier.length, 'message')}`}>
                <div className="stack tight">
                  <Messages call={call} messages={earlier} />
                </div>
              </Fold>
            )}
          </>
        )
      }}
    </Loaded>
  )
}

function hasOtherTools({ changes }: ModelCall): boolean {
  return Object.values(changes?.tools ?? {}).some((names) => names.length > 0)
}

function Input({ runId, call }: CallProps): ReactNode {
  const { changes, purpose, api } = call
  if (changes === null) return null
  const isFirst = changes.since?.runId !== runId
  // The model's last reply comes back in the next request, and stands above already.
  const added = changes.added.filter((message) => isFirst || message.role !== 'assistant' || isEdited(message, call))
  if (purpose !== 'turn') {
    return (
      <Fold title="What it was asked">
        <div className="stack tight">
          <Instructions text={changes.instructions} />
          <Messages call={call} messages={added} />
        </div>
      </Fold>
    )
  }
  const opens = isFirst || changes.instructions !== undefined || hasOtherTools(call)
  return (
    <>
      {api !== null && opens && <Opening runId={runId} call={call} />}
      {api === null && <Instructions text={changes.instructions} />}
      {api === null && <Tools tools={changes.tools.added.map((name) => ({ name, description: '', input: null }))} />}
      <Messages call={call} messages={added} />
    </>
  )
}

function Nothing({ run, node }: { run: Run; node: NodeLog }): ReactNode {
  if (!node.reused || run.forkedFrom === null) return <p className="muted">The model has not been called.</p>
  return (
    <p className="muted">
      It is in <a href={href(['runs', run.forkedFrom], { node: node.path })}>the run that this one was forked from</a>.
    </p>
  )
}

export function Transcript({ run, node, scripted }: { run: Run; node: NodeLog; scripted: boolean }): ReactNode {
  const list = useCalls(run.id, node.path, node.events.filter(({ type }) => type.startsWith('model.')).length)
  const replaced = new Set(list.data?.flatMap(({ changes }) => changes?.edited.map(({ callId }) => callId) ?? []))
  const speaker = scripted ? 'Scripted demo, not a real model' : 'Model'
  const { draft } = node
  const text = draft.length > DRAFT_TAIL ? `…${draft.slice(-DRAFT_TAIL)}` : draft

  return (
    <Section title="Transcript">
      <Loaded from={list}>
        {(calls) => (
          <div className="stack tight">
            <ol className="stack">
              {calls.map((call, index) => {
                const remark = describeRecord(call)
                const above = calls[index - 1]
                return (
                  <li key={call.id} className="stack tight">
                    <p className="small exchange">
                      <a href={callLink(run.id, call.id, node.path)} title="Open the request as it was sent">
                        {index + 1}. {titleOf(call)}
                      </a>{' '}
                      <span className="muted">
                        <Text text={[call.model, changesOf(call)].filter(Boolean).join(' · ')} first={300} />
                      </span>
                    </p>
                    {remark && remark !== (above && describeRecord(above)) && <p className="muted small">{remark}</p>}
                    <Input runId={run.id} call={call} />
                    <Outcome call={call} speaker={speaker} replaced={replaced} />
                  </li>
                )
              })}
            </ol>
            {draft && <Message message={{ role: 'assistant', text }} speaker={`${speaker} · writing…`} />}
            {calls.length === 0 && !draft && <Nothing run={run} node={node} />}
          </div>
        )}
      </Loaded>
      <More list={list} />
    </Section>
  )
}
