import { type ReactNode, useMemo, useState } from 'react'
import { diffTexts } from '../../sdk/views.js'
import { describeRevision } from '../../sdk/wording.js'
import { Button } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { Section } from '../ui/layout.js'
import { Notice } from '../ui/states.js'
import { Time } from '../ui/time.js'
import { Hunks } from './diff.js'
import type { Clash } from './draft.js'
import { mergeTexts } from './merge.js'

function Choice({ clash: { base, text, theirs, resolve } }: { clash: Clash }): ReactNode {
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

export function ClashNotice({ clash }: { clash: Clash }): ReactNode {
  const [choosing, setChoosing] = useState(false)
  const { live } = clash.graph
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
          <Choice clash={clash} />
        </Dialog>
      )}
    </>
  )
}
