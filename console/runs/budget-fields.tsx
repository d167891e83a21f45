import type { ReactNode } from 'react'
import { objectOr } from '../json.js'
import type { JsonObject, ProblemDetail } from '../types.js'
import { SchemaForm } from '../ui/schema-form.js'

export const SPENDING = {
  usd: { title: 'US dollars', type: 'number', exclusiveMinimum: 0, maximum: 1e9 },
  tokens: { title: 'Tokens', type: 'integer', minimum: 1 },
}
const LIMITS = { ...SPENDING, time: { title: 'Time', type: 'string', format: 'time span' } }
const TIME_HINT = 'Such as 30m or 2h. '

type Props = {
  budget: JsonObject
  /** The limits that hold where a field is left empty. */
  otherwise: JsonObject
  problems: ProblemDetail[]
  onChange(budget: JsonObject): void
}

export function BudgetFields({ budget, otherwise, problems, onChange }: Props): ReactNode {
  const fields = Object.entries(LIMITS).map(([name, field]) => {
    const ifEmpty = otherwise[name] === undefined ? 'there is no limit' : `the graph's ${otherwise[name]} holds`
    return [name, { ...field, description: `${name === 'time' ? TIME_HINT : ''}If it is empty, ${ifEmpty}.` }]
  })
  return (
    <SchemaForm
      label="Budget"
      path="budget"
      schema={{ type: 'object', properties: Object.fromEntries(fields) }}
      value={budget}
      problems={problems}
      onChange={(next) => onChange(objectOr(next))}
      withoutJson
    />
  )
}
