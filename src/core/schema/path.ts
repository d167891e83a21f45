export type Path = (string | number)[]

/** `regions[0].name`, and '' for the root. */
export function formatPath(path: Path): string {
  const steps = path.map((step, position) => {
    if (typeof step === 'number' || !/^[\p{L}\p{N}_$-]+$/u.test(step)) return `[${JSON.stringify(step)}]`
    return position === 0 ? step : `.${step}`
  })
  return steps.join('')
}
