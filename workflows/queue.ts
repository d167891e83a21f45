import { condition } from '@temporalio/workflow'

/** Work that waits its turn while `isFree` says no. Thousands may wait, so one condition serves them all. */
export class Queue {
  private readonly waiting: (() => void)[] = []

  constructor(readonly isFree: () => boolean) {}

  /** Runs `work` in the very moment that its turn comes, so that the next in line sees what it has used up. */
  run<T>(work: () => T | Promise<T>): Promise<T> {
    const attempt = async (): Promise<T> => work()
    if (this.waiting.length === 0 && this.isFree()) return attempt()
    return new Promise((resolve) => {
      this.waiting.push(() => resolve(attempt()))
      if (this.waiting.length === 1) void this.serve()
    })
  }

  private async serve(): Promise<void> {
    while (this.waiting.length > 0) {
      await condition(this.isFree)
      while (this.waiting.length > 0 && this.isFree()) this.waiting.shift()?.()
    }
  }
}
