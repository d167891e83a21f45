import type { NodeView, ProblemDocument } from '../sdk/index.js'

export type {
  Approval,
  ApprovalKind,
  ApprovalStatus,
  Decision,
  FileReference,
  Forecast,
  Graph,
  GraphSummary,
  Json,
  JsonObject,
  NodeView,
  Page,
  Run,
  RunBudget,
  RunEvent,
  RunStatus,
  RunSummary,
  Vote,
} from '../sdk/index.js'
export type * from '../sdk/views.js'

export type NodeStatus = NodeView['status']
export type Failure = NonNullable<NodeView['error']>
export type ProblemDetail = NonNullable<ProblemDocument['errors']>[number]
