// Replies that the console shows, and that `BelayClient` may have no method for.

export type { DraftDrawing, Drawing, DrawnEdge, DrawnStep, RunDrawing } from '../core/contract/drawing.js'
export type { Eval, EvalComparison, EvalSummary, Trial } from '../core/contract/eval.js'
export type { Identity } from '../core/contract/identity.js'
export type { Lesson, LessonStatus } from '../core/contract/lesson.js'
export type { GraphStats } from '../core/contract/stats.js'
