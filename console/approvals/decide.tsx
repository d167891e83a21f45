import { Check } from 'lucide-react'
import { type ReactNode, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { BelayError } from '../../sdk/client.js'
import { useAction } from '../data.js'
import { isObject } from '../json.js'
import { useSession } from '../session.js'
import type { Approval, Decision, Json, JsonObject } from '../types.js'
import { Button } from '../ui/controls.js'
import { Field, Form, FormFooter } from '../ui/form.js'
import { initialValue, SchemaForm } from '../ui/schema-form.js'
import { ErrorNotice, problemsOf } from '../ui/states.js'
import { asksForAnswer, type Choice, choicesFor } from './choices.js'

type Props = {
  approval: Approval
  /** Gets the approval as the server now has it, and the arguments of this person's edit if that was accepted. */
  onReply(approval: Approval, edited?: JsonObject): void
}
type Send = (choice: Choice, content?: Pick<Decision, 'args' | 'value' | 'comment'>) => Promise<void>
type FormProps = { approval: Approval; choice: Choice; send: Send; onBack(): void }

/** A decision names the arguments that were on the screen, so the server refuses it if someone has changed them. */
function decisionOf({ args }: Approval, { decision, value }: Choice): Decision {
  if (args === null || decision === 'reject') return { decision, value }
  return decision === 'edit' ? { decision, seen: args } : { decision, args, value }
}

function argumentsOf(value: Json | undefined): JsonObject {
  if (!isObject(value)) throw new Error('The arguments have to be named fields: in JSON, an object in { and }.')
  return value
}

/** A tool that does not say what it returns may return nothing, so a person need not make a result up. */
function startOf({ kind, args, schema }: Approval, { decision }: Choice): Json | undefined {
  if (decision === 'edit') return args
  return schema === null && (kind === 'tool' || kind === 'outcome') ? null : undefined
}

function ChoiceForm({ approval, choice, send, onBack }: FormProps): ReactNode {
  const { decision, confirm, field, hint } = choice
  const editing = decision === 'edit'
  const schema = editing
    ? (approval.argsSchema ?? { type: 'object' })
    : (approval.schema ?? (approval.kind === 'question' ? { type: 'string' } : {}))
  const [value, setValue] = useState(() => initialValue(schema, startOf(approval, choice)))
  const [comment, setComment] = useState('')
  const action = useAction()
  const submit = async (): Promise<void> => {
    const content = editing ? { args: argumentsOf(value) } : field ? { value } : {}
    await send(choice, { ...content, comment: comment || undefined })
  }

  return (
    <Form onSubmit={() => action.run(submit)} byButtonOnly>
      {hint && <p className="muted">{hint}</p>}
      {field && (
        <SchemaForm
          label={field}
          path={editing ? 'args' : 'value'}
          schema={schema}
          value={value}
          onChange={setValue}
          problems={problemsOf(action.error)}
        />
      )}
      {!asksForAnswer(choice) && (
        <Field label="Comment" optional>
          {(control) => (
            <textarea {...control} rows={2} value={comment} onChange={(event) => setComment(event.target.value)} />
          )}
        </Field>
      )}
      <FormFooter
        action={action}
        label={confirm ?? choice.label}
        danger={decision === 'reject'}
        placed={field ? ['args', 'value'] : []}
      >
        <Button onClick={onBack}>{asksForAnswer(choice) ? 'Other choices' : 'Back'}</Button>
      </FormFooter>
    </Form>
  )
}

export function Decide({ approval, onReply }: Props): ReactNode {
  const { client } = useSession()
  const choices = choicesFor(approval)
  const { mine, why, obstacle } = approval.viewer
  const usual = mine ? choices[0] : undefined
  const [picked, setChosen] = useState(asksForAnswer(usual) ? usual : undefined)
  // A form closes if its choice is taken away, as by a vote from another device.
  const chosen = choices.some(({ decision }) => decision === picked?.decision) ? picked : undefined
  const action = useAction()
  const send: Send = async (choice, content) => {
    try {
      const decided = await client.decide(approval.id, { ...decisionOf(approval, choice), ...content })
      setChosen(undefined)
      onReply(decided, content?.args)
    } catch (error) {
      if (!(error instanceof BelayError) || error.code !== 'arguments_changed') throw error
      // The card explains this refusal itself, by showing what has changed.
      const latest = await client.getApproval(approval.id)
      if (latest.decisions.length === approval.decisions.length) throw error
      onReply(latest)
    }
  }
  const area = useRef<HTMLDivElement>(null)
  // The button that was pressed goes away, and would take the focus with it. No field or button gets it, since a key
  // that is held down must not decide.
  const show = (choice: Choice | undefined): void => {
    flushSync(() => setChosen(choice))
    area.current?.focus()
  }
  const choose = (choice: Choice): void => {
    action.clear()
    if (choice.confirm) show(choice)
    else action.run(() => send(choice))
  }

  const offer = (
    <>
      <ErrorNotice error={action.error} />
      <div className="actions">
        {choices.map((choice) => (
          <Button
            key={choice.label}
            tone={choice === usual ? 'primary' : undefined}
            icon={choice.confirm ? undefined : Check}
            busy={action.busy && choice === usual}
            disabled={action.busy && choice !== usual}
            onClick={() => choose(choice)}
          >
            {choice.label}
          </Button>
        ))}
      </div>
    </>
  )
  // An edit starts again from arguments that someone else has changed. Otherwise it would take their change back.
  const formKey = chosen?.decision === 'edit' ? JSON.stringify(approval.args) : undefined
  return (
    <div ref={area} className="stack decide" tabIndex={-1}>
      {why !== null && (
        <p className="muted" role="status">
          {why} {obstacle === 'voted' ? 'You can still change it.' : 'You can still turn it down.'}
        </p>
      )}
      {chosen ? (
        <ChoiceForm key={formKey} approval={approval} choice={chosen} send={send} onBack={() => show(undefined)} />
      ) : (
        offer
      )}
    </div>
  )
}
