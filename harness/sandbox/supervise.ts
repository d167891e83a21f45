import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { constants } from 'node:os'
import { setTimeout as sleep } from 'node:timers/promises'
import { hasEnded, kill, usageOfTree } from './processes.js'

export type Limits = { timeoutMs: number; maxMemoryBytes: number; maxOutputBytes: number }

/** It holds no timings, so that the same failure twice gives the same result. */
export type CommandResult = {
  exitCode: number
  stdout: string
  stderr: string
  truncated: boolean
  /** The limit at which the command was killed. */
  stoppedBy: 'timeout' | 'memory' | 'processes' | null
}

type Launch = { file: string; args: string[]; cwd: string; env: Record<string, string>; bubblewrap: boolean }

const MAX_PROCESSES = 512
const WATCH_INTERVAL_MS = 200
const DRAIN_MS = 2000

/** Keeps the start and the end of a stream: test runners name the failure in one and sum up in the other. */
class BoundedOutput {
  private start: Buffer = Buffer.alloc(0)
  private end: Buffer = Buffer.alloc(0)
  private total = 0
  private readonly half: number

  constructor(maxBytes: number) {
    this.half = Math.max(1, Math.floor(maxBytes / 2))
  }

  add(chunk: Buffer): void {
    const room = this.half - this.start.length
    if (room > 0) this.start = Buffer.concat([this.start, chunk.subarray(0, room)])
    this.end = Buffer.concat([this.end, chunk.subarray(room)]).subarray(-this.half)
    this.total += chunk.length
  }

  get truncated(): boolean {
    return this.total > 2 * this.half
  }

  text(): string {
    if (!this.truncated) return Buffer.concat([this.start, this.end]).toString()
    return `${this.start}\n… (${this.total - 2 * this.half} bytes left out) …\n${this.end}`
  }
}

/** Runs a program within limits. By the time it returns or throws, the program's descendants have been killed. */
export async function supervise(launch: Launch, limits: Limits, signal?: AbortSignal): Promise<CommandResult> {
  signal?.throwIfAborted()
  const { file, args, cwd, env, bubblewrap } = launch
  const child = spawn(file, bubblewrap ? ['--info-fd', '3', ...args] : args, {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', bubblewrap ? 'pipe' : 'ignore'],
  })
  const { pid } = child
  if (pid === undefined) throw (await once(child, 'error'))[0]

  const stdout = new BoundedOutput(limits.maxOutputBytes)
  const stderr = new BoundedOutput(limits.maxOutputBytes)
  let info = ''
  child.stdout?.on('data', (chunk: Buffer) => stdout.add(chunk))
  child.stderr?.on('data', (chunk: Buffer) => stderr.add(chunk))
  child.stdio[3]?.on('data', (chunk: Buffer) => {
    info += chunk
  })
  const closed = new Promise((resolve) => child.once('close', resolve))

  let stoppedBy = null as CommandResult['stoppedBy']
  const killGroup = (): void => kill(-pid)
  const stop = (limit: CommandResult['stoppedBy']): void => {
    stoppedBy ??= limit
    killGroup()
  }
  const deadline = setTimeout(stop, limits.timeoutMs, 'timeout')
  const watch = setInterval(() => {
    const { bytes, processes } = usageOfTree(pid)
    if (bytes > limits.maxMemoryBytes) stop('memory')
    else if (processes > MAX_PROCESSES) stop('processes')
  }, WATCH_INTERVAL_MS)
  signal?.addEventListener('abort', killGroup)

  await new Promise((resolve) => child.once('exit', resolve))
  clearTimeout(deadline)
  clearInterval(watch)
  signal?.removeEventListener('abort', killGroup)
  killGroup()
  // Without a sandbox, a process that left the group can hold the pipes open for ever.
  await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })])
  for (const stream of child.stdio) stream?.destroy()
  await endNamespace(info)
  signal?.throwIfAborted()

  return {
    exitCode: child.exitCode ?? 128 + constants.signals[child.signalCode ?? 'SIGKILL'],
    stdout: stdout.text(),
    stderr: stderr.text() + (stoppedBy ? `\nThe command was killed: ${explain(stoppedBy, limits)}.` : ''),
    truncated: stdout.truncated || stderr.truncated,
    stoppedBy,
  }
}

/** A namespace's first process ends last. Until then a straggler could swap a file for a link under the worker. */
async function endNamespace(info: string): Promise<void> {
  const first = Number(/"child-pid":\s*(\d+)/.exec(info)?.[1])
  if (!first || hasEnded(first)) return
  kill(first)
  while (!hasEnded(first)) await sleep(5)
}

function explain(limit: 'timeout' | 'memory' | 'processes', { timeoutMs, maxMemoryBytes }: Limits): string {
  if (limit === 'timeout') return `it ran for more than ${timeoutMs / 1000} s`
  if (limit === 'memory') return `it used more than ${maxMemoryBytes / 2 ** 20} MB of memory`
  return `it started more than ${MAX_PROCESSES} processes`
}
