export { recorded } from './models.js'
export { callTool, type ModelRequest, type Reply, scripted, type ToolCall } from './scripted.js'
export { testBelay } from './start.js'
export type { Decide, RunOptions, Stub, TestBelay, TestConfig, TestDecision, TestRun } from './types.js'
