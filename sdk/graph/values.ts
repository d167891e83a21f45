// The types of references, and of the values that may hold them. Keys that start with `~` exist only in types.

import type { Json } from '../../core/values/json.js'

/** What nothing has declared, such as the result of a tool that is given by name. Any use of it compiles. */
// biome-ignore lint/suspicious/noExplicitAny: `unknown` would allow no use at all.
export type Untyped = any
type IsUntyped<T> = 0 extends 1 & T ? true : false

/** All but `undefined`. Reading a field that is absent fails a run, so one that may be has to go through `coalesce`. */
export type Present = NonNullable<unknown> | null

/** Stands for a value that each run will have. */
export interface Reference<out T> {
  readonly '~value': T
}

type FieldsOf<T, Absent> = [T] extends [readonly (infer Item)[]]
  ? { readonly [index: number]: Ref<Item | Absent> }
  : [T] extends [object]
    ? { readonly [Key in keyof T]-?: Ref<T[Key] | Absent> }
    : unknown

/** It has a name of its own to keep tsc's messages short. */
export type RefTo<T> = Reference<T> & FieldsOf<NonNullable<T>, [T] extends [NonNullable<T>] ? never : undefined>

/** A reference, with one for each of its fields. */
export type Ref<T> = IsUntyped<T> extends true ? Untyped : RefTo<T>

export interface NodeHandle {
  readonly '~node': true
}
/** A node's output. It also names the node, as in `needs` and `back`. */
export type NodeRef<T> = Ref<T> & NodeHandle

/** What a map does with each item. */
export interface Body<out T> {
  readonly '~body': T
}

/** Any JSON, with references anywhere in it. */
export type AnyValue =
  | Reference<Present>
  | string
  | number
  | boolean
  | null
  | readonly AnyValue[]
  | { readonly [key: string]: AnyValue | undefined }

type Literal<T> = T extends object ? { readonly [Key in keyof T]: Value<T[Key]> } : T

/** A `T`, with references anywhere in it. */
export type Value<T> = [Json] extends [T] ? AnyValue : Reference<Exclude<T, undefined>> | Literal<T>

export type Condition = Reference<boolean> | boolean

/** What a value with references in it comes to in a run. */
export type Resolved<V> =
  IsUntyped<V> extends true
    ? Untyped
    : V extends Reference<infer T>
      ? T
      : V extends readonly (infer Item)[]
        ? Resolved<Item>[]
        : V extends object
          ? { -readonly [Key in keyof V]: Resolved<V[Key]> }
          : V

type AsJson<T> = T extends Json
  ? T
  : T extends { toJSON(): infer Written }
    ? Written
    : T extends object
      ? { [Key in keyof T]: AsJson<T[Key]> }
      : T

/** What a function's result is once it has been stored as JSON. */
export type Stored<T> = unknown extends T ? Untyped : T extends void ? null : AsJson<T>
