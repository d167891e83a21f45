// What sets a run apart from those that users have submitted.

import { FlaskConical, GitFork, Lightbulb } from 'lucide-react'
import type { ReactNode } from 'react'
import { href } from '../router.js'
import type { RunSummary } from '../types.js'
import { Notice } from '../ui/states.js'
import { Badge } from '../ui/status.js'

export function RunMarks({ run: { purpose, forkedFrom } }: { run: RunSummary }): ReactNode {
  return (
    <>
      {purpose !== null && (
        <Badge tone="info">
          {purpose === 'trial' ? <FlaskConical size={13} /> : <Lightbulb size={13} />}
          {purpose === 'trial' ? 'Trial' : 'Lesson draft'}
        </Badge>
      )}
      {forkedFrom !== null && (
        <Badge>
          <GitFork size={13} /> Fork
        </Badge>
      )}
    </>
  )
}

export function PurposeNotice({ run: { purpose, metadata } }: { run: RunSummary }): ReactNode {
  if (purpose === null) return null
  if (purpose === 'lesson') return <Notice tone="info" title="Belay started this run to draft a lesson" />
  const action = typeof metadata.evalId === 'string' && (
    <a className="button" href={href(['evals', metadata.evalId])}>
      Open the eval
    </a>
  )
  return (
    <Notice tone="info" title="This is a trial of an eval" action={action}>
      It counts in no stats, and the eval may have answered its tools and gates.
    </Notice>
  )
}
