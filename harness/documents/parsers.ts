// Documents are parsed in processes of their own. A thread would not do: nothing limits the buffers that it allocates.

import { type ChildProcess, fork } from 'node:child_process'
import { createRequire } from 'node:module'
import type { Socket } from 'node:net'
import { extname } from 'node:path'
import { pathToFileURL } from 'node:url'
import type { Answer, Job } from './jobs.js'
import { MB, type ParserLimits } from './limits.js'

const MAIN = new URL(`parser/main${extname(import.meta.url)}`, import.meta.url)
const MAX_PARSERS = 2
const IDLE_MS = 30_000
/** For a parser that waits for something which never comes, and so uses no processor time. */
const STALLED_MS = 300_000
const CRASHES = ['SIGSEGV', 'SIGBUS', 'SIGILL', 'SIGABRT', 'SIGTRAP']

/** From source, pdf.js is loaded ahead of tsx, which would otherwise take seconds to rewrite it. */
function sourceFlags(): string[] {
  const { resolve } = createRequire(import.meta.url)
  const modules = ['pdfjs-dist/legacy/build/pdf.mjs', 'pdfjs-dist/legacy/build/pdf.worker.mjs', 'tsx/esm']
  return modules.map((name) => `--import=${pathToFileURL(resolve(name))}`)
}

class Parser {
  private readonly child: ChildProcess
  /** The limit that it has ended itself for, or else the end of what it printed as it failed. */
  private lastWords = ''
  private timer: NodeJS.Timeout | undefined
  private fail: ((error: Error) => void) | undefined

  constructor(private readonly limits: ParserLimits) {
    this.child = fork(MAIN, [JSON.stringify(limits)], {
      execArgv: MAIN.pathname.endsWith('.ts') ? sourceFlags() : [],
      // It handles files from anyone, so it gets none of the worker's secrets.
      env: {},
      serialization: 'advanced',
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    })
    this.child.on('error', (error) => this.fail?.(error))
    this.child.stderr?.on('data', (chunk: Buffer) => {
      this.lastWords = (this.lastWords + chunk).slice(-2000)
    })
    // Only the timer of a job that is under way keeps the worker from exiting.
    for (const handle of [this.child, this.child.channel, this.child.stderr as Socket | undefined]) handle?.unref()
  }

  get usable(): boolean {
    return this.child.connected && !this.child.killed
  }

  run(job: Job): Promise<Answer> {
    const { child } = this
    this.lastWords = ''
    this.endAfter(STALLED_MS)
    return new Promise<Answer>((resolve, reject) => {
      child.once('message', ({ answer, spent }: { answer: Answer; spent: boolean }) => {
        if (spent) child.kill('SIGKILL')
        resolve(answer)
      })
      this.fail = reject
      child.once('close', (code, signal) => {
        const answer = this.explain(signal)
        if (answer) resolve(answer)
        else reject(new Error(`The document parser ended with ${signal ?? `code ${code}`}. ${this.lastWords}`.trim()))
      })
      // Sending fails only if the parser has ended, and its end says why.
      child.send(job, () => {})
    }).finally(() => {
      child.removeAllListeners('message').removeAllListeners('close')
      this.endAfter(IDLE_MS).unref()
    })
  }

  /** Undefined if the file is not known to be the cause, as when the machine shuts down. */
  private explain(signal: string | null): Answer | undefined {
    const { processorMs, memoryBytes } = this.limits
    if (this.lastWords.endsWith('over time'))
      return { reason: 'too_large', problem: `takes more than ${processorMs / 1000} s to read. Split it up.` }
    if (this.lastWords.endsWith('over memory'))
      return { reason: 'too_large', problem: `needs more than ${memoryBytes / MB} MB of memory to read. Split it up.` }
    if (CRASHES.includes(signal ?? '')) return { reason: 'broken', problem: `made its parser crash (${signal}).` }
    return undefined
  }

  private endAfter(ms: number): NodeJS.Timeout {
    clearTimeout(this.timer)
    this.timer = setTimeout(() => this.child.kill('SIGKILL'), ms)
    return this.timer
  }
}

/** Starts parsers as they are needed, and keeps each for a while, since loading the libraries takes longer than most files. */
export class Parsers {
  private readonly idle: Parser[] = []
  private readonly waiting: (() => void)[] = []
  private busy = 0

  constructor(private readonly limits: ParserLimits) {}

  async run(job: Job): Promise<Answer> {
    if (this.busy < MAX_PARSERS) this.busy++
    else await new Promise<void>((admit) => this.waiting.push(admit))
    try {
      let parser = this.idle.pop()
      while (parser && !parser.usable) parser = this.idle.pop()
      parser ??= new Parser(this.limits)
      const answer = await parser.run(job)
      this.idle.push(parser)
      return answer
    } finally {
      const next = this.waiting.shift()
      if (next) next()
      else this.busy--
    }
  }
}
