import { type ReactNode, useState } from 'react'
import { readJson, ValueError } from '../../sdk/values.js'
import type { Json } from '../types.js'
import type { Control } from './form.js'

type Props = {
  control: Control
  value: Json | undefined
  required?: boolean
  placeholder?: string
  onChange(value: Json | undefined): void
}

/** While its text is not JSON, the browser refuses to submit the form, so an older value is never sent. */
export function JsonInput({ control, value, required, placeholder, onChange }: Props): ReactNode {
  const [text, setText] = useState(() => JSON.stringify(value, null, 2) ?? '')
  const [problem, setProblem] = useState('')
  const change = (input: HTMLTextAreaElement): void => {
    let found = ''
    try {
      onChange(input.value.trim() === '' ? undefined : readJson(input.value))
    } catch (error) {
      found =
        error instanceof ValueError
          ? `This cannot be sent: ${error.message}`
          : 'This is not JSON yet. Check its quotes, commas and brackets.'
    }
    input.setCustomValidity(found)
    setText(input.value)
    setProblem(found)
  }
  return (
    <>
      <textarea
        {...control}
        className="mono"
        spellCheck={false}
        required={required}
        placeholder={placeholder}
        rows={Math.min(14, text.split('\n').length + 1)}
        value={text}
        onChange={(event) => change(event.target)}
      />
      {problem && <p className="small bad">{problem}</p>}
    </>
  )
}
