// The text of an expr`…` can change what a value in it means, and the result would still be a valid expression.

import { ExpressionError } from '../../core/expression/errors.js'
import { readsOf } from '../../core/expression/reads.js'
import type { Term } from './reference.js'

/** `nodes` for the binding `nodes.draft`. */
const variablesOf = ({ chains }: Term): string[] => chains.map(({ binding }) => binding.variable.replace(/\W.*/s, ''))

function readsAround(strings: TemplateStringsArray, markers: string[]): Set<string> | undefined {
  try {
    return new Set(readsOf(String.raw(strings, ...markers)).map((read) => read.join('.')))
  } catch (error) {
    // The upload reports this, with the expression as it was written.
    if (error instanceof ExpressionError) return undefined
    throw error
  }
}

/** Puts a marked field of each variable that a value reads in its place, and sees whether the expression reads that. */
export function refuseMisplaced(strings: TemplateStringsArray, terms: Term[]): void {
  const marked = (variable: string, index: number): string => `${variable}._value${index}`
  const markers = terms.map((term, index) => {
    const fields = [...new Set(['_', ...variablesOf(term)])].map((variable) => marked(variable, index))
    return `[${fields.join(', ')}][0]`
  })
  const reads = readsAround(strings, markers)
  if (reads === undefined) return
  for (const [index, term] of terms.entries()) {
    if (!reads.has(marked('_', index)))
      throw new Error(`In expr\`…\`, ${term.source} stands in quotes or a comment. A value needs no quotes around it.`)
    const hidden = variablesOf(term).find((variable) => !reads.has(marked(variable, index)))
    if (hidden !== undefined)
      throw new Error(
        `In expr\`…\`, the variable "${hidden}" hides the reference ${term.source}. Give that variable another name.`,
      )
  }
}
