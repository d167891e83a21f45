import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

const BELAY = fileURLToPath(new URL('../../bin/belay.js', import.meta.url))

/** Starts `belay api` or `belay worker` as a process of its own, and resolves when it says that it is ready. */
export async function spawnBelay(part, env, stderr = 'inherit') {
  const child = spawn(process.execPath, [BELAY, part], { env, stdio: ['ignore', 'pipe', stderr] })
  const exited = once(child, 'exit')
  const ready = once(createInterface({ input: child.stdout }), 'line')
  const [line] = await Promise.race([
    ready,
    exited.then(([code]) => Promise.reject(new Error(`belay ${part} exited with ${code}`))),
  ])
  return {
    pid: child.pid,
    url: line.match(/http\S+/)?.[0],
    signal: (name) => child.kill(name),
    async kill() {
      child.kill('SIGKILL')
      await exited
    },
  }
}
