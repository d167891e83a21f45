import { formatPath, own, type Path } from '../../../sdk/graph-text.js'
import { listOr, objectOr } from '../../json.js'
import type { Json, JsonObject } from '../../types.js'

/** Changes in a row with the same `burst` are one step to undo, as the letters typed into one field are. */
type Write = (value: Json | undefined, burst?: string) => void

function childOf(parent: Json | undefined, step: string | number): Json | undefined {
  return typeof step === 'number' ? listOr(parent)[step] : own(objectOr(parent), step)
}

export function valueAt(root: Json | undefined, path: Path): Json | undefined {
  return path.reduce(childOf, root)
}

/** A copy with `value` at `path`. Undefined takes the field or the item out. */
export function withValue(root: Json | undefined, [step, ...rest]: Path, value: Json | undefined): Json | undefined {
  if (step === undefined) return value
  const child = withValue(childOf(root, step), rest, value)
  if (typeof step === 'number') return listOr(root).toSpliced(step, 1, ...(child === undefined ? [] : [child]))
  if (child !== undefined) return { ...objectOr(root), [step]: child }
  return Object.fromEntries(Object.entries(objectOr(root)).filter(([key]) => key !== step))
}

export function withKeyRenamed(object: JsonObject, from: string, to: string): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key === from ? to : key, value]))
}

export function isEmpty(value: Json | undefined): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length === 0
}

/** A value somewhere in the graph, and the way to change it. A form is given one, and knows nothing of the text. */
export class Place {
  constructor(
    readonly path: Path,
    readonly value: Json | undefined,
    readonly set: Write,
  ) {}

  /** What the server calls this place in a problem. */
  get name(): string {
    return formatPath(this.path)
  }

  at(...steps: Path): Place {
    return new Place([...this.path, ...steps], valueAt(this.value, steps), (value, burst) =>
      this.set(withValue(this.value, steps, value), burst),
    )
  }

  /** The same place, which is left out of the graph rather than be given a value that says nothing. */
  sparse(saysNothing: (value: Json | undefined) => boolean = isEmpty): Place {
    return new Place(this.path, this.value, (value, burst) => this.set(saysNothing(value) ? undefined : value, burst))
  }

  /** Sets what is being typed. */
  type(value: Json | undefined): void {
    this.set(value, this.name)
  }

  append(item: Json): void {
    this.set([...listOr(this.value), item])
  }
}
