type Item<Value> = { value: Promise<Value>; weight: number }

/** Remembers the most recently used of values that never change. A load that fails is not remembered. */
export class Recent<Value> {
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
