// The card of a request that an agent's browser is holding back. Every part of `args` and `show` is on it.

import type { ReactNode } from 'react'
import { objectOr, textOf } from '../json.js'
import type { Approval, JsonObject } from '../types.js'
import { Section } from '../ui/layout.js'
import { Text } from '../ui/text.js'
import { Value, ValueSection } from '../ui/value.js'

const isEmpty = (value: JsonObject): boolean => Object.keys(value).length === 0

export function isBrowserRequest({ tool, args }: Approval): boolean {
  return tool === 'browser_submit' && typeof args?.url === 'string'
}

function headingOf({ kind, status, earlier, lastError }: Approval): string {
  if (kind === 'outcome' || kind === 'escalation') return 'The browser tried to send this'
  const again = earlier !== null || lastError !== null ? ' again' : ''
  if (status === 'pending') return `If approved, the browser will send exactly this${again}`
  return status === 'approved' ? 'Exactly this was approved' : `This was not sent${again}`
}

export function BrowserRequest({ approval }: { approval: Approval }): ReactNode {
  const { method, url, fields, ...others } = approval.args ?? {}
  const { screenshot, page, tokens, ...details } = objectOr(approval.show)
  return (
    <>
      {screenshot !== undefined && (
        <Section title="The page, as the agent filled it in">
          <Value value={screenshot} />
        </Section>
      )}
      {page !== undefined && (
        <p className="muted small">
          <Text text={`The page is ${textOf(page)}`} first={300} />
        </p>
      )}
      <Section title={headingOf(approval)}>
        <p>
          To{' '}
          <strong>
            <Text text={textOf(url)} />
          </strong>{' '}
          <span className="muted">
            (<Text text={textOf(method)} />)
          </span>
        </p>
      </Section>
      {fields !== undefined && <ValueSection title="Fields" value={fields} />}
      {!isEmpty(others) && <ValueSection title="Sent with them" value={others} />}
      {tokens !== undefined && (
        <details>
          <summary>The application's own tokens, which are sent too</summary>
          <Value value={tokens} />
        </details>
      )}
      {!isEmpty(details) && <ValueSection title="Details" value={details} />}
    </>
  )
}
