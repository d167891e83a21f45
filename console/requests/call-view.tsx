// One model call: what was sent, how that differs from the call before, and what came back.

import { ArrowLeft, Download } from 'lucide-react'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { describeRecord } from '../../sdk/wording.js'
import { count, duration, plural, usd } from '../format.js'
import { href } from '../router.js'
import { useSession } from '../session.js'
import type { ModelCallDetail, SentRequest } from '../types.js'
import { Chips } from '../ui/controls.js'
import { Facts, Section } from '../ui/layout.js'
import { Loaded, Notice } from '../ui/states.js'
import { Status } from '../ui/status.js'
import { Text } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { Value } from '../ui/value.js'
import { callLink, changesOf, titleOf, useCall } from './calls.js'
import { Fold, Instructions, Messages, Missing, Outcome, Tools } from './messages.js'

type Props = { runId: string; call: ModelCallDetail }

const FORMS: ['read' | 'sent', string][] = [
  ['read', 'Readable'],
  ['sent', 'As sent'],
]
/** More unchanged messages than this are folded, so that what is new is in sight. */
const FEW = 4

function Readable({ call, request }: { call: ModelCallDetail; request: SentRequest }): ReactNode {
  const { messages, settings } = request
  const newFrom = call.changes?.since ? messages.length - call.changes.added.length : Infinity
  const folded = newFrom > FEW && newFrom !== Infinity ? newFrom : 0
  return (
    <>
      <Instructions text={request.instructions} />
      <Tools tools={request.tools} />
      <Missing missing={request.missing} />
      {folded > 0 && (
        <Fold title={plural(folded, 'earlier message')}>
          <div className="stack tight">
            <Messages call={call} messages={messages.slice(0, folded)} />
          </div>
        </Fold>
      )}
      <Messages call={call} messages={messages.slice(folded)} newFrom={newFrom - folded} />
      <Fold title="Settings">
        <Value value={settings} />
      </Fold>
    </>
  )
}

function Request({ runId, call, request }: Props & { request: SentRequest }): ReactNode {
  const { client } = useSession()
  const [form, setForm] = useState<'read' | 'sent'>('read')
  return (
    <Section title="Request">
      <div className="stack tight">
        <div className="row spread">
          <Chips current={form} choices={FORMS} onChange={setForm} />
          {request.missing === 0 && (
            <a
              className="button"
              href={client.url + v1('runs', runId, 'model-calls', call.id, 'body')}
              download={`request-${call.id}.json`}
            >
              <Download size={15} /> Download the body
            </a>
          )}
        </div>
        {form === 'read' ? (
          <Readable call={call} request={request} />
        ) : (
          <>
            <Missing missing={request.missing} />
            <div className="well mono">
              <Text text={JSON.stringify(request.body, null, 2)} first={20_000} />
            </div>
          </>
        )}
      </div>
    </Section>
  )
}

function Changes({ runId, call }: Props): ReactNode {
  const { since, rewritten = [] } = call.changes ?? {}
  if (!since) return null
  const before = (
    <a href={callLink(since.runId, since.id, call.node)}>
      Open the call before{since.runId === runId ? '' : ', in an earlier run'}
    </a>
  )
  return (
    <Section title="What changed" aside={before}>
      <p>
        <Text text={changesOf(call)} />
      </p>
      {rewritten.length > 0 && (
        <Fold title="Earlier messages that read differently now">
          <div className="stack tight">
            <Messages call={call} messages={rewritten} />
          </div>
        </Fold>
      )}
    </Section>
  )
}

function Call({ runId, call }: Props): ReactNode {
  const { request, inputTokens, outputTokens, costUsd, durationMs, bytes } = call
  const heading = useRef<HTMLHeadingElement>(null)
  // The link that led here is gone, or on a phone far below.
  useEffect(() => heading.current?.focus(), [])
  const remark = describeRecord(call)
  const added = call.changes?.added ?? []
  return (
    <>
      <div className="row">
        <h2 ref={heading} tabIndex={-1}>
          {titleOf(call)} · {call.node}
        </h2>
        <Status status={call.status} />
      </div>
      <Facts
        rows={[
          ['Model', [call.model, call.providerModel, call.api].filter(Boolean).join(' · ')],
          ['Made', <Time key="at" at={call.at} />],
          ['Took', durationMs !== null && duration(durationMs)],
          ['Size', bytes !== null && plural(bytes, 'byte')],
          ['Tokens', inputTokens !== null && `${count(inputTokens)} in · ${count(outputTokens)} out`],
          ['Cost', costUsd !== null && usd(costUsd)],
        ]}
      />
      {remark && <Notice tone="info">{remark}</Notice>}
      <Changes runId={runId} call={call} />
      {request && <Request runId={runId} call={call} request={request} />}
      {!request && added.length > 0 && (
        <Section title="New in the transcript">
          <div className="stack tight">
            <Instructions text={call.changes?.instructions} />
            <Messages call={call} messages={added} />
          </div>
        </Section>
      )}
      {(call.reply || call.error !== null) && (
        <Section title="Reply">
          <div className="stack tight">
            <Outcome call={call} />
          </div>
        </Section>
      )}
    </>
  )
}

type ViewProps = { runId: string; id: string; node: string | undefined; revision: unknown }

export function CallView({ runId, id, node, revision }: ViewProps): ReactNode {
  const reading = useCall(runId, id, revision)
  return (
    <section className="scrolls padded stack" aria-label="Model call">
      <a className="row tight" href={href(['runs', runId], { view: 'calls', node })}>
        <ArrowLeft size={15} /> All model calls
      </a>
      <Loaded from={reading}>{(call) => <Call runId={runId} call={call} />}</Loaded>
    </section>
  )
}
