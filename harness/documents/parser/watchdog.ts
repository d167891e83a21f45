import { Worker } from 'node:worker_threads'
import type { ParserLimits } from '../limits.js'

/** It has a thread of its own, because the parser's may never come back. It also ends a parser whose worker has died. */
const WATCHDOG = `
const { writeSync } = require('node:fs')
const { workerData: { deadline, memoryBytes, parent } } = require('node:worker_threads')
const end = (why) => {
  try { writeSync(2, why) } finally { process.kill(process.pid, 'SIGKILL') }
}
setInterval(() => {
  const { user, system } = process.cpuUsage()
  if (process.memoryUsage.rss() > memoryBytes) end('over memory')
  if (user + system > deadline[0]) end('over time')
  if (process.ppid !== parent) end('')
}, 25)`

/** Holds this process to its limits. The result starts the clock for a job, and gives a way to stop it. */
export function startWatchdog({ processorMs, memoryBytes }: ParserLimits): () => () => void {
  const deadline = new Float64Array(new SharedArrayBuffer(8)).fill(Number.POSITIVE_INFINITY)
  const workerData = { deadline, memoryBytes, parent: process.ppid }
  new Worker(WATCHDOG, { eval: true, execArgv: [], workerData }).unref()
  return () => {
    const { user, system } = process.cpuUsage()
    deadline[0] = user + system + processorMs * 1000
    return () => void deadline.fill(Number.POSITIVE_INFINITY)
  }
}
