import { Check } from 'lucide-react'
import { type ReactNode, useId, useState } from 'react'
import { useAction } from '../data.js'
import { count, plural } from '../format.js'
import { href } from '../router.js'
import { httpStatusOf, useSession } from '../session.js'
import { type Bar, Bars } from '../stats/charts.js'
import type { Lesson } from '../types.js'
import { useClickGuard } from '../ui/click-guard.js'
import { Button } from '../ui/controls.js'
import { Field } from '../ui/form.js'
import { Section } from '../ui/layout.js'
import { ErrorNotice, Notice } from '../ui/states.js'
import { Badge, Status } from '../ui/status.js'
import { Text } from '../ui/text.js'
import { Time } from '../ui/time.js'
import { ValueSection } from '../ui/value.js'

const VERDICTS = {
  helps: <Badge tone="good">Helps</Badge>,
  does_not_help: <Badge tone="bad">Does not help</Badge>,
  too_early: <Badge>Too early to say</Badge>,
}

function recurrence(label: string, { runs, failures, rate }: Lesson['before']): Bar {
  return {
    label,
    text: `${count(failures)} of ${plural(runs, 'run')}`,
    parts: [{ label, value: rate ?? 0, tone: 'bad' }],
  }
}

export function LessonCard({ lesson: listed }: { lesson: Lesson }): ReactNode {
  const { client, may, me } = useSession()
  const [decided, setDecided] = useState<Lesson>()
  const [rule, setRule] = useState<string>()
  const lesson = decided ?? listed
  const { id, graph, node, status, revision, evidence, sourceRunId } = lesson
  const action = useAction()
  const heading = useId()
  useClickGuard(revision)
  const decide = (verb: 'accept' | 'retire'): void =>
    action.run(async () => {
      const seen = { ifRevision: revision }
      try {
        setDecided(await (verb === 'accept' ? client.acceptLesson(id, { rule }, seen) : client.retireLesson(id, seen)))
        setRule(undefined)
      } catch (error) {
        if (httpStatusOf(error) === 412) setDecided(await client.getLesson(id))
        throw error
      }
    })

  return (
    <article className="card approval" aria-labelledby={heading} tabIndex={-1} data-item>
      <div className="padded stack">
        <header className="stack tight">
          <div className="row">
            <Status status={status} /> <Badge>{lesson.layer} layer</Badge>
            {lesson.tenant !== null && <Badge>Only for {lesson.tenant}</Badge>}
          </div>
          <h2 id={heading}>
            <Text text={lesson.rule} />
          </h2>
          <p className="muted small">
            <a href={href(['graphs', graph])}>{graph}</a> › {node} · proposed <Time at={lesson.createdAt} />
            {lesson.decidedBy && ` · ${status} by ${lesson.decidedBy}`}
          </p>
        </header>
        <ErrorNotice error={action.error} />
        {rule !== undefined && status !== 'proposed' && (
          <Section title="Your wording, which was not saved">
            <Text text={rule} />
          </Section>
        )}
        {lesson.inactive && (
          <Notice tone="warning" title="New runs do not get it">
            {lesson.inactive}
          </Notice>
        )}
        {evidence && (
          <Section
            title={`What went wrong, in ${plural(lesson.occurrences, 'run')}`}
            aside={
              sourceRunId && (
                <a className="small" href={href(['runs', sourceRunId], { node: evidence.node })}>
                  See the run
                </a>
              )
            }
          >
            <div className="well">
              <Text text={evidence.summary} first={600} />
            </div>
          </Section>
        )}
        {lesson.check && <ValueSection title="It adds this check" value={lesson.check} />}
        {lesson.deny && <ValueSection title="It denies these calls" value={lesson.deny} />}
        {lesson.rules.length > 0 && <ValueSection title="It holds calls to these rules" value={lesson.rules} />}
        {status !== 'proposed' && evidence && (
          <Section title="Runs that made the mistake" aside={VERDICTS[lesson.verdict]}>
            <Bars
              whole={1}
              empty=""
              bars={[recurrence('Without it', lesson.before), recurrence('With it', lesson.after)]}
            />
          </Section>
        )}
      </div>
      {(may('approve') || may('admin')) && status !== 'retired' && (
        <footer className="padded stack">
          {rule !== undefined && status === 'proposed' && (
            <Field label="Rule">
              {(control) => (
                <textarea {...control} rows={3} value={rule} onChange={({ target }) => setRule(target.value)} />
              )}
            </Field>
          )}
          <div className="actions">
            {status === 'proposed' && (
              <Button tone="primary" icon={Check} disabled={action.busy} onClick={() => decide('accept')}>
                Accept
              </Button>
            )}
            {status === 'proposed' && rule === undefined && may('admin') && me.tenant === undefined && (
              <Button onClick={() => setRule(lesson.rule)}>Reword</Button>
            )}
            <Button disabled={action.busy} onClick={() => decide('retire')}>
              {status === 'proposed' ? 'Dismiss' : 'Retire'}
            </Button>
          </div>
        </footer>
      )}
    </article>
  )
}
