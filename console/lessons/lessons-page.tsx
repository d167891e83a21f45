import { Lightbulb } from 'lucide-react'
import type { ReactNode } from 'react'
import { useList } from '../data.js'
import { GraphFilter } from '../graphs/graph-filter.js'
import { go, href, type Query } from '../router.js'
import type { Lesson } from '../types.js'
import { Tabs } from '../ui/controls.js'
import { PageHeader } from '../ui/layout.js'
import { Empty, Loaded, More } from '../ui/states.js'
import { LessonCard } from './lesson-card.js'

const TABS: [string, string][] = [
  ['proposed', 'Proposed'],
  ['accepted', 'Accepted'],
  ['retired', 'Retired'],
]

export function LessonsPage({ query }: { query: Query }): ReactNode {
  const { graph, status = 'proposed' } = query
  const list = useList<Lesson>('/v1/lessons', { graph, status })
  return (
    <div className="page narrow">
      <PageHeader
        title="Lessons"
        actions={<GraphFilter value={graph} onChange={(next) => go(['lessons'], { ...query, graph: next })} />}
      >
        Rules drawn from mistakes. None applies until a person accepts it.
      </PageHeader>
      <Tabs label="Status" current={status} tabs={TABS} link={(next) => href(['lessons'], { graph, status: next })} />
      <Loaded from={list}>
        {(lessons) =>
          lessons.length > 0 ? (
            lessons.map((lesson) => <LessonCard key={`${lesson.id} ${lesson.revision}`} lesson={lesson} />)
          ) : (
            <Empty icon={Lightbulb} title={`No ${status} lessons`}>
              A graph with <code>learn</code> proposes them after failed checks, rejections and edits.
            </Empty>
          )
        }
      </Loaded>
      <More list={list} />
    </div>
  )
}
