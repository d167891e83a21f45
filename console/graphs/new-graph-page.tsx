import type { ReactNode } from 'react'
import { go } from '../router.js'
import { PageHeader } from '../ui/layout.js'
import { Workbench } from './workbench.js'

const STARTER = `name: my-graph
description: Asks a person to review a greeting.

input:
  type: object
  required: [name]
  properties:
    name: { type: string }

nodes:
  greeting:
    type: value
    value: "Hello, \${{ input.name }}!"

  review:
    type: approval
    title: Is this greeting right?
    show: "\${{ nodes.greeting }}"

output:
  greeting: "\${{ nodes.greeting }}"
  approvedBy: "\${{ nodes.review.by }}"
`

const BLANK = `name: my-graph

nodes: {}
`

export function NewGraphPage(): ReactNode {
  return (
    <div className="page full">
      <PageHeader title="New graph" parent={['graphs', 'Graphs']} />
      <Workbench saved={STARTER} blank={BLANK} onSaved={(name) => go(['graphs', name])} />
    </div>
  )
}
