import { Save } from 'lucide-react'
import type { ReactNode } from 'react'
import { plural } from '../format.js'
import { Button } from '../ui/controls.js'
import { ErrorNotice } from '../ui/states.js'
import type { Draft } from './draft.js'
import { EditConflictNotice } from './edit-conflict.js'

/** Goes above the editor. */
export function SaveNotices({ draft }: { draft: Draft }): ReactNode {
  const { conflict, error } = draft.saving
  return conflict ? <EditConflictNotice conflict={conflict} /> : <ErrorNotice error={error} />
}

function SaveStatus({ draft: { errors, saving } }: { draft: Draft }): ReactNode {
  if (saving.locked) return saving.locked
  if (errors > 0) return <span className="bad">{plural(errors, 'error')}</span>
  return saving.unsaved ? 'Not saved yet' : 'Saved'
}

/** Goes in the editor's toolbar. */
export function SaveControls({ draft }: { draft: Draft }): ReactNode {
  const { savable, busy, discard } = draft.saving
  return (
    <div className="row unwrapped save-controls">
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
    </div>
  )
}
