export { z } from 'zod'
export type { GraphDefinition, NodeDefinition } from '../core/compile/format.js'
export type {
  ApprovalKind,
  ApprovalOrder,
  ApprovalStatus,
  ApprovalView as Approval,
  Decision,
  Obstacle,
  Progress,
  RejectionResult,
  Viewer,
  Vote,
} from '../core/contract/approval.js'
export type { Backtest, BacktestRequest, CallOutcome, StoppedCall } from '../core/contract/backtest.js'
export type { ApiKey, BelayConfig } from '../core/contract/config.js'
export type { Dependencies } from '../core/contract/dependencies.js'
export type { Effect, EffectStatus } from '../core/contract/effect.js'
export type {
  Eval,
  EvalCase,
  EvalComparison,
  EvalRequest,
  EvalSummary,
  RerunRequest,
  Trial,
} from '../core/contract/eval.js'
export type { DocumentPage, FileContent, FileId, FileReference, NewFile, ToolFiles } from '../core/contract/file.js'
export type { Graph, GraphDiff, GraphFile, GraphRevision, GraphSummary, SavedGraph } from '../core/contract/graph.js'
export type * from '../core/contract/harness.js'
export type { Identity } from '../core/contract/identity.js'
export type { Lesson, LessonEdit, LessonRequest, LessonStatus } from '../core/contract/lesson.js'
export type { LanguageModel, ModelConfig, ModelDefinition, Price } from '../core/contract/model.js'
export type {
  ModelCall,
  ModelCallDetail,
  ModelCallPage,
  RequestChanges,
  SentMessage,
  SentRequest,
} from '../core/contract/model-call.js'
export type { Origin, Origins } from '../core/contract/origin.js'
export type { ProblemDocument } from '../core/contract/problem.js'
export type { Rule, RuleFunction, RuleInput, SeenCall } from '../core/contract/rule.js'
export type {
  Forecast,
  ForkRequest,
  LineWait,
  ModelWait,
  NodeView,
  Run,
  RunBudget,
  RunEvent,
  RunPurpose,
  RunRequest,
  RunStatus,
  RunSummary,
  Usage,
} from '../core/contract/run.js'
export type { FailureGroup, RunFilter } from '../core/contract/run-search.js'
export type { Firing, Schedule } from '../core/contract/schedule.js'
export type { GraphStats, StatsQuery } from '../core/contract/stats.js'
export type { Tenant } from '../core/contract/tenant.js'
export type { ChatRequest, MessagePart, Thread, ThreadMessage } from '../core/contract/thread.js'
export type {
  Caller,
  Pending,
  PendingOptions,
  Policy,
  Reconciled,
  ToolContext,
  ToolDefinition,
  Undo,
} from '../core/contract/tool.js'
export type { Delivery, DeliveryStatus, Trigger, TriggerConfig } from '../core/contract/trigger.js'
export type { Page } from '../core/contract/values.js'
export type { Risk } from '../core/gate/risk.js'
export type { Json, JsonObject } from '../core/values/json.js'
export { ValueError } from '../core/values/value-error.js'
export * from './client.js'
export { type DefinedTool, defineConfig, defineGraph, defineTool } from './define.js'
export * from './graph/index.js'
