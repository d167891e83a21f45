import { type ReactNode, useState } from 'react'
import { useAction } from '../data.js'
import { shortVersion } from '../format.js'
import { objectOr } from '../json.js'
import { go } from '../router.js'
import { BudgetFields } from '../runs/budget-fields.js'
import { useSession } from '../session.js'
import type { Graph, JsonObject } from '../types.js'
import { Field, Form, FormFooter } from '../ui/form.js'
import { initialValue, SchemaForm } from '../ui/schema-form.js'
import { problemsOf } from '../ui/states.js'
import { inputSchemaOf } from './input-schema.js'

export function StartForm({ graph }: { graph: Graph }): ReactNode {
  const { client } = useSession()
  // The form stays with the version that it was made for, if another is saved meanwhile.
  const [{ name, version, definition }] = useState(graph)
  const schema = inputSchemaOf(definition)
  const [input, setInput] = useState(() => initialValue(schema))
  const [thread, setThread] = useState('')
  const [budget, setBudget] = useState<JsonObject>({})
  const action = useAction()
  const problems = problemsOf(action.error)
  const start = async (): Promise<void> => {
    const run = await client.submit({ graph: name, version, input, budget, thread: thread || undefined })
    go(['runs', run.id])
  }

  return (
    <Form onSubmit={() => action.run(start)}>
      <SchemaForm label="Input" path="input" schema={schema} value={input} onChange={setInput} problems={problems} />
      <details>
        <summary>Thread and budget</summary>
        <div className="stack">
          <Field label="Thread" optional hint="Runs of one thread take turns, and agents can remember them.">
            {(control) => (
              <input {...control} maxLength={200} value={thread} onChange={({ target }) => setThread(target.value)} />
            )}
          </Field>
          <BudgetFields
            budget={budget}
            otherwise={objectOr(definition.budget)}
            problems={problems}
            onChange={setBudget}
          />
        </div>
      </details>
      <FormFooter action={action} label="Start" placed={['input', 'budget']}>
        <span className="muted small">Runs the saved version {shortVersion(version)}.</span>
      </FormFooter>
    </Form>
  )
}
