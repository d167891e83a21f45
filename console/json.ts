// Reading JSON whose shape is not known, such as a schema or a graph that is being edited.

import type { Json, JsonObject } from './types.js'

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value)
}

export function objectOr(value: Json | undefined): JsonObject {
  return isObject(value) ? value : {}
}

export function listOr(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : []
}

/** Reads only the value's own fields, since one may be called `constructor`. */
export function partOf(value: Json | undefined, name: string): Json | undefined {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, name)
    ? Reflect.get(value, name)
    : undefined
}

export function textOf(value: Json | undefined): string {
  return typeof value === 'string' ? value : value === undefined ? '' : JSON.stringify(value)
}

/** The order of an object's fields does not count. */
export function sameJson(one: Json | undefined, other: Json | undefined): boolean {
  const sorted = (_: string, value: Json): Json =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value
  return JSON.stringify(one, sorted) === JSON.stringify(other, sorted)
}

/** Whether the path `inner`, such as `nodes.a.checks[0]`, is `outer` or lies inside it. */
export function isWithin(inner: string, outer: string): boolean {
  return inner === outer || inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`)
}
