import { Compass } from 'lucide-react'
import type { ReactNode } from 'react'
import { ApprovalPage } from './approvals/approval-page.js'
import { InboxPage } from './approvals/inbox-page.js'
import { EvalPage } from './evals/eval-page.js'
import { EvalsPage } from './evals/evals-page.js'
import { GraphPage } from './graphs/graph-page.js'
import { GraphsPage } from './graphs/graphs-page.js'
import { NewGraphPage } from './graphs/new-graph-page.js'
import { LessonsPage } from './lessons/lessons-page.js'
import type { Query } from './router.js'
import { RulesPage } from './rules/rules-page.js'
import { RunPage } from './runs/run-page.js'
import { RunsPage } from './runs/runs-page.js'
import { DeliveriesPage } from './triggers/deliveries-page.js'
import { TriggersPage } from './triggers/triggers-page.js'
import { Empty } from './ui/states.js'

export function Pages({ section, id, query }: { section: string; id?: string; query: Query }): ReactNode {
  switch (section) {
    case 'approvals':
      return id ? <ApprovalPage id={id} /> : <InboxPage query={query} />
    case 'runs':
      return id ? <RunPage id={id} query={query} /> : <RunsPage query={query} />
    case 'graphs':
      return id ? <GraphPage name={id} query={query} /> : <GraphsPage query={query} />
    case 'new-graph':
      return <NewGraphPage />
    case 'evals':
      return id ? <EvalPage id={id} query={query} /> : <EvalsPage query={query} />
    case 'lessons':
      return <LessonsPage query={query} />
    case 'triggers':
      return id ? <DeliveriesPage trigger={id} query={query} /> : <TriggersPage />
    case 'rules':
      return <RulesPage />
    default:
      return (
        <Empty icon={Compass} title="There is no such page">
          <a href="#/">Go to the start</a>
        </Empty>
      )
  }
}
