import { readFileSync } from 'node:fs'
import { childrenOf } from '../test/support/processes.js'

const TICK_MS = 10

/** The CPU time of a process and its children, dead ones included, and its own resident memory. Linux only. */
export function usageOf(pid) {
  const ticksOf = (each) => {
    try {
      const fields = readFileSync(`/proc/${each}/stat`, 'utf8').split(') ')[1].split(' ')
      return fields.slice(11, 15).reduce((sum, ticks) => sum + Number(ticks), 0)
    } catch {
      return 0
    }
  }
  const [, kilobytes] = readFileSync(`/proc/${pid}/status`, 'utf8').match(/VmRSS:\s+(\d+)/)
  return {
    cpuMs: [pid, ...childrenOf(pid)].reduce((sum, each) => sum + ticksOf(each) * TICK_MS, 0),
    megabytes: (kilobytes * 1024) / 1e6,
  }
}

/** How much CPU time each of the named processes spends during `work`. */
export async function cpuDuring(pids, work) {
  const read = () => Object.values(pids).map((pid) => usageOf(pid).cpuMs)
  const before = read()
  await work()
  const after = read()
  return Object.fromEntries(Object.keys(pids).map((name, index) => [name, after[index] - before[index]]))
}
