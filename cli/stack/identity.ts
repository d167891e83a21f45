import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

/** Pids are reused, so a process is known by its pid and the moment it started. */
type ProcessIdentity = { pid: number; started: string }

/** Undefined once the process has ended, even if nothing has reaped it. */
export function identify(pid: number): ProcessIdentity | undefined {
  const started = process.platform === 'linux' ? startFromProc(pid) : startFromPs(pid)
  return started ? { pid, started } : undefined
}

export function isRunning({ pid, started }: ProcessIdentity): boolean {
  return identify(pid)?.started === started
}

export function readIdentity(file: string): ProcessIdentity | undefined {
  try {
    const { pid, started } = JSON.parse(readFileSync(file, 'utf8'))
    return Number.isInteger(pid) && pid > 0 && typeof started === 'string' ? { pid, started } : undefined
  } catch {
    return undefined
  }
}

/** Asks a process to end, kills it after `graceMs`, and resolves when it has gone. */
export async function endProcess(identity: ProcessIdentity, signal: NodeJS.Signals, graceMs: number): Promise<void> {
  const deadline = Date.now() + graceMs
  send(identity, signal)
  while (isRunning(identity)) {
    if (Date.now() > deadline) send(identity, 'SIGKILL')
    await sleep(25)
  }
}

function send(identity: ProcessIdentity, signal: NodeJS.Signals): void {
  try {
    if (isRunning(identity)) process.kill(identity.pid, signal)
  } catch (error) {
    if (isRunning(identity)) throw error
  }
}

function startFromProc(pid: number): string | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8')
    // The program's name comes first, in brackets, and may hold spaces.
    const [state, ...fields] = stat.slice(stat.lastIndexOf(')') + 2).split(' ')
    return state === 'Z' ? undefined : `${bootId()}/${fields[18]}`
  } catch {
    return undefined
  }
}

function bootId(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()
  } catch {
    return ''
  }
}

function startFromPs(pid: number): string | undefined {
  const args = ['-o', 'stat=', '-o', 'lstart=', '-p', String(pid)]
  const { stdout } = spawnSync('/bin/ps', args, { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' } })
  const [state = 'Z', ...started] = (stdout ?? '').split(/\s+/).filter(Boolean)
  return state.startsWith('Z') ? undefined : started.join(' ')
}
