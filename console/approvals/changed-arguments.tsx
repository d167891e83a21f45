import { Fragment, type ReactNode } from 'react'
import { editorOf } from '../../sdk/wording.js'
import { sameJson } from '../json.js'
import { useSession } from '../session.js'
import type { Approval, Json, JsonObject } from '../types.js'
import { Button } from '../ui/controls.js'
import { Facts } from '../ui/layout.js'
import { Notice } from '../ui/states.js'
import { Text } from '../ui/text.js'
import { Value } from '../ui/value.js'

const shown = (value: Json | undefined): ReactNode =>
  value === undefined ? <span className="muted">not set</span> : <Value value={value} />

type Props = { approval: Approval; read: JsonObject; onRead(): void }

/** Takes the place of the decisions when the arguments are no longer those that the person has read. */
export function ChangedArguments({ approval, read, onRead }: Props): ReactNode {
  const { me } = useSession()
  const editor = editorOf(approval)
  const [before, now] = [new Map(Object.entries(read)), new Map(Object.entries(approval.args ?? {}))]
  const names = [...new Set([...now.keys(), ...before.keys()])]
  const edit = approval.decisions.findLast(({ decision }) => decision === 'edit')
  const byMe =
    me.user === undefined
      ? edit?.by === me.name && edit.key === undefined
      : edit?.by === me.user && edit.key !== undefined && edit.byTenant === me.tenant
  const byOther = editor !== undefined && !byMe
  return (
    <>
      <Notice tone="warning" title={byOther ? `${editor} has changed the arguments` : 'The arguments have changed'}>
        {byMe && "A tool's schema can fill in or convert what you enter. "}
        You have not approved them as they are now.
      </Notice>
      <div className="well stack tight">
        {names
          .filter((name) => !sameJson(before.get(name), now.get(name)))
          .map((name) => (
            <Fragment key={name}>
              <strong>
                <Text text={name} first={100} />
              </strong>
              <Facts
                rows={[
                  ['Was', shown(before.get(name))],
                  ['Now', shown(now.get(name))],
                ]}
              />
            </Fragment>
          ))}
      </div>
      <div className="actions">
        <Button onClick={onRead}>I have read the change</Button>
      </div>
    </>
  )
}
