import { type ReactNode, useId, useState } from 'react'
import type { BacktestRequest } from '../../sdk/index.js'
import { type Editing, EditingContext } from '../builder/editing.js'
import { ConditionField } from '../builder/forms/condition-field.js'
import { quoted, STRING } from '../builder/model/expressions.js'
import { Place } from '../builder/model/place.js'
import type { Action } from '../data.js'
import { textOf } from '../json.js'
import { CopyButton } from '../ui/controls.js'
import { Field, Fieldset, Form, FormFooter, focusFirstIn, SelectField } from '../ui/form.js'
import { argumentsOf, offersLike, usePastCalls, usePastResult } from './examples.js'

/** The field writes `?` for what is still to be chosen. A formula's own `?` comes with a `:`. */
const UNFILLED = /^[^:]*\?[^:]*$/

type Props = { graph: string | undefined; action: Action; onSubmit(rule: BacktestRequest['rule']): void }

export function RuleForm({ graph, action, onSubmit }: Props): ReactNode {
  const [tool, setTool] = useState('')
  const [earlier, setEarlier] = useState('')
  const [condition, setCondition] = useState('')
  const calls = usePastCalls(graph)
  const result = usePastResult(calls, earlier)
  const tools = [...new Set(calls.map((call) => call.tool))].sort()
  const id = useId()
  // The condition is filled in with the graph editor's field, which is here given no graph.
  const editing: Editing = {
    graph: {},
    palette: { tools: [], models: [], functions: [], graphs: [] },
    findings: [],
    offers: [
      ...offersLike('args', 'This call', argumentsOf(calls, tool)),
      ...(earlier === '' ? [] : offersLike('c.args', 'The earlier call', argumentsOf(calls, earlier))),
      ...offersLike('c.result', 'The earlier result', result),
    ],
    change: () => {},
    reveal: () => requestAnimationFrame(() => focusFirstIn(document.getElementById(id))),
    showText: () => {},
  }
  const onEarlier = `c.tool == ${quoted(earlier)}${condition && ` && (${condition})`}`
  const require = earlier === '' ? condition : `calls.exists(c, ${onEarlier})`
  const isUnfinished = require === '' || UNFILLED.test(condition.replace(new RegExp(STRING, 'g'), "''"))
  return (
    <Form onSubmit={() => onSubmit({ tool, require })}>
      <Field label="Tool" hint="A name, or a pattern such as send_*." problem={tool ? undefined : 'Fill this in.'}>
        {(control) => (
          <input {...control} list={`${id}-tools`} value={tool} onChange={({ target }) => setTool(target.value)} />
        )}
      </Field>
      <datalist id={`${id}-tools`}>
        {tools.map((name) => (
          <option key={name} value={name} />
        ))}
      </datalist>
      <SelectField
        label="Only after a call of"
        optional
        hint="The comparisons can then use that call and its result."
        value={earlier}
        options={[...new Set(['', ...tools, earlier])].map((name) => [name, name || 'None'])}
        onChange={setEarlier}
      />
      <Fieldset label="Condition" bare problem={isUnfinished ? 'Say what has to hold.' : undefined}>
        <div id={id}>
          <EditingContext value={editing}>
            <ConditionField
              place={new Place(['require'], condition || undefined, (next) => setCondition(textOf(next)))}
              label="May be called only if"
              optional={earlier !== ''}
            />
          </EditingContext>
        </div>
      </Fieldset>
      {!isUnfinished && (
        <div className="well row unwrapped">
          <code className="grow">{require}</code>
          <CopyButton text={() => require} label="Copy the rule's expression" />
        </div>
      )}
      <FormFooter action={action} label="Try it on past runs" />
    </Form>
  )
}
