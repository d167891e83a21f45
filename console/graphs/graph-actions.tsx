// Changes to a graph other than saving. Each asks first, and is refused if the graph has changed meanwhile.

import { type ReactNode, useState } from 'react'
import type { GraphChangeOptions } from '../../sdk/client.js'
import { useAction } from '../data.js'
import { isOperator, useSession } from '../session.js'
import type { Graph } from '../types.js'
import { Button } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Form, FormFooter } from '../ui/form.js'
import { SavedDiff } from './diff.js'

/** `reload` reads the graph again. */
export type GraphProps = { graph: Graph; reload(): Promise<unknown> }

type ConfirmedProps = GraphProps & {
  label: string
  title: string
  danger?: boolean
  act(options: GraphChangeOptions): Promise<unknown>
  /** Given the graph as it was when the question was put. */
  children(asked: Graph): ReactNode
}

function Confirmed({ graph, reload, label, title, danger, act, children }: ConfirmedProps): ReactNode {
  const [asked, setAsked] = useState<Graph>()
  const action = useAction()
  if (!isOperator(useSession())) return null
  // After a refusal the question is put about the graph as it is now.
  const shown = asked && action.error ? graph : asked
  const confirm = async (seen: Graph): Promise<void> => {
    setAsked(seen)
    await act({ via: 'console', ifRevision: seen.revision }).finally(reload)
    setAsked(undefined)
  }
  const ask = (): void => {
    action.clear()
    setAsked(graph)
  }
  return (
    <>
      <Button onClick={ask}>{label}</Button>
      {shown && (
        <Dialog title={title} onClose={() => setAsked(undefined)}>
          <Form onSubmit={() => action.run(() => confirm(shown))}>
            {children(shown)}
            <FormFooter action={action} label={label} danger={danger} />
          </Form>
        </Dialog>
      )}
    </>
  )
}

/** `from` is a revision's number, a version or `file`, and `what` names it. */
export function RestoreButton({ from, what, ...props }: GraphProps & { from: string; what: string }): ReactNode {
  const { client } = useSession()
  const { name, archived, file } = props.graph
  if (archived) return null
  return (
    <Confirmed
      {...props}
      label={from === 'file' ? 'Use the file' : 'Restore'}
      title={`Make ${what} live`}
      act={(options) => client.restoreGraph(name, from, options)}
    >
      {({ live }) => (
        <>
          <p>
            New runs get these changes. Runs under way keep their version, and today's text stays under Versions.
            {file !== null && from !== 'file' && ' The file is not changed.'}
          </p>
          <SavedDiff name={name} from={String(live.revision)} to={from} />
        </>
      )}
    </Confirmed>
  )
}

export function ArchiveButton(props: GraphProps): ReactNode {
  const { client } = useSession()
  const { name } = props.graph
  return (
    <Confirmed
      {...props}
      label="Archive"
      title={`Archive ${name}`}
      danger
      act={(options) => client.archiveGraph(name, options)}
    >
      {() => (
        <p>
          It takes no new runs, forks, evals or chat messages, and leaves the list of graphs. Runs under way go on, and
          failed ones can be retried. Its runs, stats and versions stay, and you can bring it back.
        </p>
      )}
    </Confirmed>
  )
}

export function UnarchiveButton(props: GraphProps): ReactNode {
  const { client } = useSession()
  const { name } = props.graph
  return (
    <Confirmed
      {...props}
      label="Bring back"
      title={`Bring ${name} back`}
      act={(options) => client.unarchiveGraph(name, options)}
    >
      {() => <p>It takes new runs again, with the version that it had.</p>}
    </Confirmed>
  )
}

export function ForgetFileButton(props: GraphProps): ReactNode {
  const { client } = useSession()
  const { name } = props.graph
  return (
    <Confirmed {...props} label="Forget the file" title="Forget the file" act={() => client.forgetGraphFile(name)}>
      {() => <p>Do this once you have deleted the file. The live version stays, and is from then on kept only here.</p>}
    </Confirmed>
  )
}
