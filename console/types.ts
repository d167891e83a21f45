import type { NodeView, ProblemDocument } from '../sdk/index.js'

export type {
  Approval,
  ApprovalKind,
  ApprovalStatus,
  Decision,
  Delivery,
  Effect,
  EffectStatus,
  Eval,
  EvalSummary,
  FileReference,
  Forecast,
  ForkRequest,
  Graph,
  GraphStats,
  GraphSummary,
  Identity,
  Json,
  JsonObject,
  Lesson,
  NodeView,
  Page,
  RejectionResult,
  Run,
  RunBudget,
  RunEvent,
  RunStatus,
  RunSummary,
  Trial,
  Trigger,
  Vote,
} from '../sdk/index.js'
export type { DraftDrawing, Drawing, DrawnEdge, DrawnStep, RunDrawing } from '../sdk/views.js'

export type NodeStatus = NodeView['status']
export type Failure = NonNullable<NodeView['error']>
export type ProblemDetail = NonNullable<ProblemDocument['errors']>[number]
