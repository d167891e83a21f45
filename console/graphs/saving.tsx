import { Save } from 'lucide-react'
import type { ReactNode } from 'react'
import { plural } from '../format.js'
import { useSession } from '../session.js'
import { Button } from '../ui/controls.js'
import { ErrorNotice } from '../ui/states.js'
import type { Draft } from './draft.js'

/** Goes above the editor. */
export function SaveNotices({ draft }: { draft: Draft }): ReactNode {
  return <ErrorNotice error={draft.saving.error} />
}

function SaveStatus({ draft: { editable, errors, saving } }: { draft: Draft }): ReactNode {
  const { may } = useSession()
  if (!editable) return may('admin') ? 'Only the operator may edit graphs.' : 'Editing needs the role admin.'
  if (errors > 0) return <span className="bad">{plural(errors, 'error')}</span>
  return saving.unsaved ? 'Not saved yet' : 'Saved'
}

/** Goes in the editor's toolbar. */
export function SaveControls({ draft }: { draft: Draft }): ReactNode {
  const { savable, busy, discard } = draft.saving
  return (
    <>
      <span className="grow muted" role="status">
        <SaveStatus draft={draft} />
      </span>
      {discard && (
        <Button tone="quiet" onClick={discard}>
          Discard
        </Button>
      )}
      {draft.editable && (
        <Button icon={Save} tone={savable ? 'primary' : undefined} disabled={!savable} busy={busy} onClick={draft.save}>
          Save
        </Button>
      )}
    </>
  )
}
