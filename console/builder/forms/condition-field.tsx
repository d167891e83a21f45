import { X } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { listOr, textOf } from '../../json.js'
import type { Json } from '../../types.js'
import { IconButton, TextButton } from '../../ui/controls.js'
import { problemWithNumber } from '../../ui/fields/limits.js'
import { useEditing } from '../editing.js'
import {
  type Clause,
  type Condition,
  isFinished,
  measures,
  type Operand,
  readCondition,
  type Test,
  takesOperand,
  testsFor,
  writeCondition,
} from '../model/conditions.js'
import { soleExpression } from '../model/expressions.js'
import type { Offer } from '../model/offers.js'
import { Menu, named, type Option } from './chosen-fields.js'
import { AddButton, type FieldProps, Labelled, Problems } from './parts.js'
import { useShown } from './typed-fields.js'

const BLANK: Clause = { subject: '', test: 'is', operand: { kind: 'text', text: '' } }
const OPERANDS: Option[] = [
  ['text', 'the text'],
  ['number', 'the number'],
  ['value', 'the value'],
]
const JOINS: Option[] = [
  ['&&', 'and'],
  ['||', 'or'],
]

/** A clause about another subject, or with another test, keeps as much as still makes sense. */
function fitted({ subject, test: wanted, operand }: Clause, offers: Offer[]): Clause {
  const { type } = offers.find(({ expression }) => expression === subject)?.schema ?? {}
  const tests = testsFor(type)
  const test = tests.includes(wanted) ? wanted : (tests[0] ?? wanted)
  const isNumeric = measures(test) || type === 'number' || type === 'integer' || /than|least|most/.test(test)
  const kind = operand.kind === 'value' ? 'value' : isNumeric ? 'number' : type === 'string' ? 'text' : operand.kind
  return { subject, test, operand: { ...operand, kind } }
}

function ClauseRow({ clause, onChange }: { clause: Clause; onChange(clause: Clause): void }): ReactNode {
  const { offers } = useEditing()
  const { subject, test, operand } = clause
  const schema = offers.find(({ expression }) => expression === subject)?.schema ?? {}
  const values = offers.map(({ expression, label }): Option => [expression, label])
  const choices = operand.kind === 'text' && /^is( not)?$/.test(test) ? listOr(schema.enum) : []
  const listed = operand.kind === 'value' ? values : named(choices.map(textOf))
  const setText = (text: Json | undefined): void => onChange({ ...clause, operand: { ...operand, text: textOf(text) } })
  const problem = operand.kind === 'number' && operand.text !== '' ? problemWithNumber(operand.text.trim()) : undefined
  return (
    <div className="clause grow">
      <Menu
        aria-label="Value to test"
        value={subject}
        options={values}
        onChange={(next) => onChange(fitted({ ...clause, subject: textOf(next) }, offers))}
      />
      <Menu
        aria-label="Test"
        value={test}
        options={named(testsFor(schema.type))}
        onChange={(next) => onChange(fitted({ ...clause, test: next as Test }, offers))}
      />
      {takesOperand(test) && (
        <>
          <Menu
            aria-label="Kind of comparison"
            value={operand.kind}
            options={OPERANDS}
            onChange={(kind) => onChange({ ...clause, operand: { kind: kind as Operand['kind'], text: '' } })}
          />
          {listed.length > 0 ? (
            <Menu aria-label="Compared with" value={operand.text} options={listed} onChange={setText} />
          ) : (
            <input
              aria-label="Compared with"
              aria-invalid={problem !== undefined}
              autoComplete="off"
              value={operand.text}
              onChange={({ target }) => setText(target.value)}
            />
          )}
          {problem && <p className="small bad">{problem}</p>}
        </>
      )}
    </div>
  )
}

/** A condition that is not `optional` always has a clause to fill in. */
export function ConditionField({ optional, ...props }: FieldProps & { optional?: boolean }): ReactNode {
  const { place, label, hint } = props
  const { reveal } = useEditing()
  const [asFormula, setAsFormula] = useState(false)
  const none = optional ? undefined : ''
  const [condition, setCondition] = useShown<Condition | undefined>(
    place,
    (value) => readCondition(soleExpression(value) ?? textOf(value ?? '')),
    (shown) => (shown && writeCondition(shown)) || none,
  )
  const isFormula = condition === undefined || asFormula
  const toggle = (): void => {
    setAsFormula(!isFormula)
    reveal(place.path)
  }
  const tools = condition && <TextButton onClick={toggle}>{isFormula ? 'Use the form' : 'Write a formula'}</TextButton>
  if (isFormula) {
    return (
      <Labelled {...props} tools={tools}>
        {(control) => (
          <textarea
            {...control}
            className="mono"
            rows={1}
            spellCheck={false}
            value={textOf(place.value ?? '')}
            onChange={({ target }) => {
              setAsFormula(true)
              place.type(target.value || none)
            }}
          />
        )}
      </Labelled>
    )
  }

  const clauses = condition.clauses.length > 0 || (optional && place.value === undefined) ? condition.clauses : [BLANK]
  const setClauses = (next: Clause[]): void => setCondition({ ...condition, clauses: next })
  const remove = (index: number): void => {
    setClauses(clauses.toSpliced(index, 1))
    reveal(place.path)
  }
  return (
    <fieldset className="labelled fields" data-path={place.name}>
      <legend>{label}</legend>
      {hint && <p className="small muted">{hint}</p>}
      {clauses.map((clause, index) => (
        <fieldset key={index} className="fields" aria-label={`Comparison ${index + 1}`}>
          {index > 0 && (
            <div>
              <Menu
                aria-label="Joined by"
                value={condition.join}
                options={JOINS}
                onChange={(join) => setCondition({ clauses, join: join === '||' ? join : '&&' })}
              />
            </div>
          )}
          <div className="row unwrapped top">
            <ClauseRow clause={clause} onChange={(next) => setClauses(clauses.with(index, next))} />
            {(optional || clauses.length > 1) && (
              <IconButton icon={X} label={`Remove comparison ${index + 1}`} onClick={() => remove(index)} />
            )}
          </div>
        </fieldset>
      ))}
      {clauses.every(isFinished) ? <Problems place={place} /> : <p className="small bad">Finish this comparison.</p>}
      <AddButton onClick={() => setClauses([...clauses, BLANK])}>Add a comparison</AddButton>
      <div className="tools">{tools}</div>
    </fieldset>
  )
}
