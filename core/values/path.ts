import type { Json } from './json.js'

export type Path = (string | number)[]

/** `regions[0].name`, and '' for the root. */
export function formatPath(path: Path): string {
  const steps = path.map((step, position) => {
    if (typeof step === 'number' || !/^[\p{L}\p{N}_$-]+$/u.test(step)) return `[${JSON.stringify(step)}]`
    return position === 0 ? step : `.${step}`
  })
  return steps.join('')
}

/** A schema library's path, whose steps may be symbols. */
export function toPath(steps: readonly PropertyKey[]): Path {
  return steps.map((step) => (typeof step === 'number' ? step : String(step)))
}

/** The part of the value that the path leads to, if there is one. */
export function valueAt(value: Json | undefined, path: Path): Json | undefined {
  return path.reduce<Json | undefined>(
    (part, step) =>
      typeof part === 'object' && part !== null && Object.hasOwn(part, step) ? Reflect.get(part, step) : undefined,
    value,
  )
}
