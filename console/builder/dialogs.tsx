import { type ReactNode, useState } from 'react'
import { textOf } from '../json.js'
import { Button } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Field, Form } from '../ui/form.js'
import { useEditing } from './editing.js'
import { Menu } from './forms/chosen-fields.js'
import { type Connected, connectionsBetween } from './model/connections.js'
import { nodesOf } from './model/links.js'
import { mentionsOf } from './model/nodes.js'
import { resultOffers } from './model/offers.js'
import { describePlace } from './model/wording.js'

type ConnectProps = { from: string; to?: string; onConnect(connected: Connected): void; onClose(): void }

/** Asks what a line means. Without `to`, as from the keyboard, it asks where the line goes too. */
export function ConnectDialog({ from, to: dropped, onConnect, onClose }: ConnectProps): ReactNode {
  const { graph, palette } = useEditing()
  const others = Object.keys(nodesOf(graph)).filter((id) => id !== from)
  const values = resultOffers(graph, from, palette)
  const [to = '', setTo] = useState(dropped ?? others.at(-1))
  const [label, setLabel] = useState<string>()
  const [value = '', setValue] = useState(values[0]?.expression)
  const connections = others.includes(to) ? connectionsBetween(graph, from, to, palette) : []
  const chosen = connections.find((each) => each.label === label) ?? connections[0]
  return (
    <Dialog title={dropped ? `Connect ${from} to ${dropped}` : `Connect ${from}`} onClose={onClose}>
      {chosen === undefined ? (
        <p>Add another node first.</p>
      ) : (
        <Form onSubmit={() => onConnect(chosen.make(value))}>
          {dropped === undefined && (
            <Field label="To">
              {(control) => (
                <Menu
                  {...control}
                  value={to}
                  options={others.map((id) => [id, id])}
                  onChange={(id) => setTo(textOf(id))}
                />
              )}
            </Field>
          )}
          <fieldset className="meanings" aria-label="What the line means">
            {connections.map((each) => (
              <label key={each.label} className="choice">
                <input type="radio" name="meaning" checked={each === chosen} onChange={() => setLabel(each.label)} />
                <span>
                  {each.label} <span className="small muted">{each.hint}</span>
                </span>
              </label>
            ))}
          </fieldset>
          {chosen.carries && values.length > 1 && (
            <Field label="Which part">
              {(control) => (
                <Menu
                  {...control}
                  value={value}
                  options={values.map((each) => [each.expression, each.label])}
                  onChange={(next) => setValue(textOf(next))}
                />
              )}
            </Field>
          )}
          <div className="actions">
            <button type="submit" className="button primary">
              Connect
            </button>
          </div>
        </Form>
      )}
    </Dialog>
  )
}

export function DeleteDialog({ id, onDelete, onClose }: { id: string; onDelete(): void; onClose(): void }): ReactNode {
  const mentions = mentionsOf(useEditing().graph, id)
  const list = (listed: boolean, heading: string): ReactNode => {
    const places = new Set(mentions.filter((each) => each.listed === listed).map(({ path }) => describePlace(path)))
    return (
      places.size > 0 && (
        <div className="fields">
          <p>{heading}</p>
          <ul className="well">
            {[...places].map((words) => (
              <li key={words}>{words}</li>
            ))}
          </ul>
        </div>
      )
    )
  }
  return (
    <Dialog title={`Delete ${id}?`} onClose={onClose}>
      <div className="stack">
        {list(false, 'These use it, and will be marked as errors until you change them:')}
        {list(true, 'These will no longer wait for it:')}
        <div className="actions">
          <Button tone="danger" onClick={onDelete}>
            Delete
          </Button>
        </div>
      </div>
    </Dialog>
  )
}
