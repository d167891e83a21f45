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
  EvalComparison,
  EvalSummary,
  FailureGroup,
  FileReference,
  Forecast,
  ForkRequest,
  Graph,
  GraphDiff,
  GraphFile,
  GraphRevision,
  GraphStats,
  GraphSummary,
  Identity,
  Json,
  JsonObject,
  Lesson,
  ModelCall,
  ModelCallDetail,
  NodeView,
  Page,
  Run,
  RunBudget,
  RunEvent,
  RunFilter,
  RunStatus,
  RunSummary,
  SentMessage,
  SentRequest,
  Trial,
  Trigger,
  Vote,
} from '../sdk/index.js'
export type { DraftDrawing, Drawing, DrawnEdge, DrawnStep, Palette, RunDrawing } from '../sdk/views.js'

/** The API tells of a pause only in the run's own status. */
export type NodeStatus = NodeView['status'] | 'paused'
export type Failure = NonNullable<NodeView['error']>
export type ProblemDetail = NonNullable<ProblemDocument['errors']>[number]
