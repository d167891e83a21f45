import { type ReactNode, useMemo, useState } from 'react'
import { diffTexts } from '../../sdk/views.js'
import { describeRevision } from '../../sdk/wording.js'
import { Button } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Section } from '../ui/layout.js'
import { Notice } from '../ui/states.js'
import { Time } from '../ui/time.js'
import { Hunks } from './diff.js'
import type { EditConflict } from './draft.js'
import { mergeTexts } from './merge.js'

function Choice({ conflict: { base, text, theirs, resolve } }: { conflict: EditConflict }): ReactNode {
  const { merged, theirHunks, myHunks } = useMemo(
    () => ({
      merged: mergeTexts(base, text, theirs),
      theirHunks: diffTexts(base, theirs),
      myHunks: diffTexts(base, text),
    }),
    [base, text, theirs],
  )
  return (
    <div className="stack">
      <Section title="Their changes">
        <Hunks label="Their changes" hunks={theirHunks} />
      </Section>
      <Section title="Your changes">
        <Hunks label="Your changes" hunks={myHunks} />
      </Section>
      <p className="muted">
        {merged === undefined &&
          'The two cannot be joined: you have both changed the same part, or your YAML cannot be read. '}
        Nothing is saved until you press Save, and their text stays under Versions.
      </p>
      <div className="actions">
        {merged !== undefined && (
          <Button tone="primary" onClick={() => resolve(merged)}>
            Keep both
          </Button>
        )}
        <Button onClick={() => resolve(text)}>Keep only mine</Button>
        <Button onClick={() => resolve(theirs)}>Keep only theirs</Button>
      </div>
    </div>
  )
}

export function EditConflictNotice({ conflict }: { conflict: EditConflict }): ReactNode {
  const [choosing, setChoosing] = useState(false)
  const { live } = conflict.graph
  return (
    <>
      <Notice
        tone="bad"
        title="This graph has changed since you began"
        action={<Button onClick={() => setChoosing(true)}>Compare</Button>}
      >
        It was {describeRevision(live)}, <Time at={live.at} />. Your changes are still here, and are not saved.
      </Notice>
      {choosing && (
        <Dialog title="Their changes and yours" onClose={() => setChoosing(false)}>
          <Choice conflict={conflict} />
        </Dialog>
      )}
    </>
  )
}
