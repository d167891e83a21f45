export type { BodyBuilder, GraphBuilder, TypedGraph } from './builder.js'
export { codeCheck, type StateKey, stateOf, type TypedTool, toolCheck, toolNamed, undoWith } from './calls.js'
export {
  and,
  at,
  choose,
  coalesce,
  contains,
  eq,
  expr,
  gt,
  gte,
  has,
  lt,
  lte,
  ne,
  not,
  or,
  size,
  text,
} from './expressions.js'
export { graph } from './graph.js'
export type { Call, Check, Gate, NodeFailure, Target } from './options.js'
export type { AnyValue, Body, Condition, NodeHandle, NodeRef, Ref, Reference, RefTo, Value } from './values.js'
