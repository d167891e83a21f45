// Replies that only the console asks for.

export type { DraftDrawing, Drawing, DrawnEdge, DrawnStep, RunDrawing } from '../core/contract/drawing.js'
export type { Palette } from '../core/contract/palette.js'
export { diffTexts } from '../core/graphs/diff.js'
