// Caches of a bounded size. They differ in how a value is made, and in what the bound counts.

/** For what is made from a text at once, such as a parsed expression. The oldest goes when there is too much text. */
export class BoundedCache<Value> {
  private readonly entries: Map<string, Value> = new Map()
  private characters: number = 0

  constructor(
    private readonly maxEntries: number,
    private readonly maxCharacters: number,
  ) {}

  get(key: string, make: () => Value): Value {
    const known = this.entries.get(key)
    if (known !== undefined) return known
    const value = make()
    this.entries.set(key, value)
    this.characters += key.length
    for (const oldest of this.entries.keys()) {
      if (this.entries.size <= this.maxEntries && this.characters <= this.maxCharacters) break
      this.entries.delete(oldest)
      this.characters -= oldest.length
    }
    return value
  }
}

/** A map that keeps only the entries that were set last. */
export class Latest<Value> {
  private readonly entries: Map<string, Value> = new Map()

  constructor(private readonly most: number) {}

  get(key: string): Value | undefined {
    return this.entries.get(key)
  }

  set(key: string, value: Value): Value {
    this.entries.delete(key)
    this.entries.set(key, value)
    for (const oldest of this.entries.keys()) {
      if (this.entries.size <= this.most) break
      this.entries.delete(oldest)
    }
    return value
  }
}

type Item<Value> = { value: Promise<Value>; weight: number }

/** For values that take time to load and never change. The least recently used goes first, and no failure is kept. */
export class LoadingCache<Value> {
  private readonly items = new Map<string, Item<Value>>()
  private weight = 0

  /** `capacity` counts the values, or their weights if they are weighed. */
  constructor(
    private readonly capacity: number,
    private readonly weigh?: (value: Value) => number,
  ) {}

  get(key: string, load: () => Promise<Value>): Promise<Value> {
    const known = this.items.get(key)
    const item = known ?? { value: load(), weight: 1 }
    this.keep(key, item)
    if (known !== undefined) return known.value
    item.value.then(
      (value) => this.weigh && this.keep(key, { value: item.value, weight: this.weigh(value) }),
      () => this.forget(key),
    )
    return item.value
  }

  peek(key: string): Promise<Value> | undefined {
    return this.items.get(key)?.value
  }

  set(key: string, value: Value): void {
    this.keep(key, { value: Promise.resolve(value), weight: this.weigh?.(value) ?? 1 })
  }

  private keep(key: string, item: Item<Value>): void {
    this.forget(key)
    this.items.set(key, item)
    this.weight += item.weight
    for (const oldest of this.items.keys()) {
      if (this.weight <= this.capacity) break
      this.forget(oldest)
    }
  }

  forget(key: string): void {
    this.weight -= this.items.get(key)?.weight ?? 0
    this.items.delete(key)
  }
}
