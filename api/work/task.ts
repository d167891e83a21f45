// What a kind of job has to provide. A job runs at least once, so a task has to bear being repeated.

/** A job that takes longer has failed. This is what tells the jobs of a dead process from slow ones. */
export const DEADLINE_MS = 20_000

export interface Try {
  /** 1 at first. Every try counts, whether it failed, asked for another, or died with its process. */
  tries: number
  /** Aborts at the deadline, and when the API stops. */
  signal: AbortSignal
}

export type Outcome = { againInMs: number }

/** Returns nothing when the job is done. If it throws, the job is tried 25 times in all, over about four days. */
// biome-ignore lint/suspicious/noConfusingVoidType: most tasks return nothing
type TaskFunction<Payload> = (payload: Payload, thisTry: Try) => Promise<Outcome | undefined | void>

export interface Task<Payload = never> {
  run: TaskFunction<Payload>
  /** How many of its jobs one API does at once. These places are its own, so a slow task holds up no other. */
  concurrency?: number
  /** Has a job that throws tried again after this long each time, and never given up. */
  afterFailureMs?: number
}

/** By the name that jobs are added under. A function stands for a task with the defaults. */
export type Tasks = Record<string, Task | TaskFunction<never>>
