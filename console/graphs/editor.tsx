import { defaultKeymap, indentWithTab } from '@codemirror/commands'
import { yaml } from '@codemirror/lang-yaml'
import { bracketMatching, HighlightStyle, indentOnInput, syntaxHighlighting } from '@codemirror/language'
import { type Diagnostic, lintGutter, setDiagnostics } from '@codemirror/lint'
import { EditorState, type Extension, type Line, type Text, Transaction } from '@codemirror/state'
import {
  Decoration,
  EditorView,
  highlightActiveLine,
  highlightSpecialChars,
  keymap,
  lineNumbers,
} from '@codemirror/view'
import { tags } from '@lezer/highlight'
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react'
import { flushSync } from 'react-dom'
import { applySplices, difference, type Splice, withLineFeeds } from '../builder/text/splices.js'
import '../styles/editor.css'
import type { Finding, Jump } from './validation.js'

type Props = {
  text: string
  editable: boolean
  findings: Finding[]
  jump?: Jump
  onChange(text: string): void
}

const DEEPEST_HANG = 16
const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: 'var(--accent-text)' },
  { tag: tags.string, color: 'var(--warning)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
  { tag: [tags.punctuation, tags.separator], color: 'var(--muted)' },
])

/** Left to the browser, text typed over coloured text gets a `style` attribute, which the page's policy forbids. */
const TYPING_OVER = EditorView.domEventHandlers({
  beforeinput({ inputType, data }, view) {
    const { state } = view
    if (inputType !== 'insertText' || data === null || state.readOnly || state.selection.main.empty) return false
    view.dispatch(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true })
    return true
  },
})

/** A wrapped line goes on further in than it began, or it would read as a key of the top level. */
const HANGING_INDENT = EditorView.decorations.compute(['doc'], ({ doc }) =>
  Decoration.set(
    Array.from({ length: doc.lines }, (_, index) => {
      const { from, text } = doc.line(index + 1)
      const indent = `${Math.min(text.search(/[^ ]|$/), DEEPEST_HANG) + 2}ch`
      return Decoration.line({ attributes: { style: `--hang: ${indent}` } }).range(from)
    }),
  ),
)

function extensions(editable: boolean): Extension[] {
  const nonce = document.querySelector<HTMLMetaElement>('meta[name=style-nonce]')?.content ?? ''
  return [
    lineNumbers(),
    lintGutter(),
    indentOnInput(),
    bracketMatching(),
    yaml(),
    syntaxHighlighting(COLOURS),
    highlightActiveLine(),
    highlightSpecialChars(),
    EditorView.lineWrapping,
    EditorView.cspNonce.of(nonce),
    TYPING_OVER,
    HANGING_INDENT,
    keymap.of([...defaultKeymap, indentWithTab]),
    EditorState.readOnly.of(!editable),
    EditorView.contentAttributes.of({
      'aria-label': 'Graph source',
      // Tab reaches it anyway, but assistive tools go by this to see that the keyboard can scroll it.
      tabindex: '0',
      'aria-description': 'Tab indents. Escape and then Tab leaves the editor.',
    }),
  ]
}

function lineAt(doc: Text, number = 1): Line {
  return doc.line(Math.min(Math.max(1, number), doc.lines))
}

function diagnosticOf(doc: Text, { line, severity, message, remedy }: Finding): Diagnostic {
  const { from, to, text } = lineAt(doc, line)
  return {
    from: from + text.length - text.trimStart().length,
    to,
    severity,
    message: remedy ? `${message} – ${remedy}` : message,
  }
}

/** It has no history of its own: the workbench keeps one for both views, and handles the keys for it. */
export function Editor({ text, editable, findings, jump, onChange }: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null)
  const [view, setView] = useState<EditorView>()
  // CodeMirror's own text would have lost the file's line endings.
  const changed = useEffectEvent((splices: Splice[]) => onChange(applySplices(text, splices)))
  const firstText = useRef(text)

  useEffect(() => {
    const listener = EditorView.updateListener.of(({ docChanged, transactions, changes }) => {
      if (!docChanged || transactions.some((each) => each.annotation(Transaction.remote))) return
      const splices: Splice[] = []
      changes.iterChanges((from, to, _from, _to, inserted) => splices.push({ from, to, insert: inserted.toString() }))
      flushSync(() => changed(splices))
    })
    const created = new EditorView({
      doc: firstText.current,
      parent: parent.current ?? undefined,
      extensions: [listener, extensions(editable)],
    })
    setView(created)
    return () => created.destroy()
  }, [editable])

  // Before the next key can be pressed, or an older text would overwrite it.
  useLayoutEffect(() => {
    if (view === undefined || view.state.doc.eq(view.state.toText(text))) return
    const changes = difference(view.state.doc.toString(), withLineFeeds(text))
    view.dispatch({
      changes,
      selection: { anchor: changes.from + changes.insert.length },
      scrollIntoView: view.hasFocus,
      annotations: Transaction.remote.of(true),
    })
  }, [view, text])

  useEffect(() => {
    view?.dispatch(
      setDiagnostics(
        view.state,
        findings.map((finding) => diagnosticOf(view.state.doc, finding)),
      ),
    )
  }, [view, findings])

  useEffect(() => {
    if (view === undefined || jump === undefined) return
    view.dispatch({ selection: { anchor: lineAt(view.state.doc, jump.line).to }, scrollIntoView: true })
    view.focus()
  }, [view, jump])

  return <div ref={parent} className="editor" />
}
