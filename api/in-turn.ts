type InTurn = <Result>(work: () => Promise<Result>) => Promise<Result>

/** Gives a function that runs one piece of work at a time, so that many requests hold one connection and not the pool. */
export function takingTurns(): InTurn {
  let latest: Promise<unknown> = Promise.resolve()
  return (work) => {
    const result = latest.then(work)
    latest = result.catch(() => {})
    return result
  }
}
