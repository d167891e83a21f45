type Edges = ReadonlyMap<string, readonly string[]>

/** Who comes before whom, given each node's direct dependencies. */
export class Ancestry {
  /** Dependencies first. */
  readonly order: string[] = []
  /** Each lists nodes that depend on the next, and the last on the first. With any, nothing else here is complete. */
  readonly cycles: string[][] = []
  private readonly bits: Map<string, bigint> = new Map()
  private readonly ancestors: Map<string, bigint> = new Map()

  constructor(private readonly edges: Edges) {
    for (const id of edges.keys()) this.bits.set(id, 1n << BigInt(this.bits.size))
    for (const id of edges.keys()) this.visit(id, new Set())
  }

  isUpstream(earlier: string, later: string): boolean {
    return ((this.ancestors.get(later) ?? 0n) & this.bit(earlier)) !== 0n
  }

  /** In dependency order; where that leaves a choice, in the order given. */
  sort(ids: string[]): string[] {
    const waiting = [...ids]
    const sorted: string[] = []
    let unsorted = ids.reduce((set, id) => set | this.bit(id), 0n)
    while (waiting.length > 0) {
      const ready = waiting.findIndex((id) => ((this.ancestors.get(id) ?? 0n) & unsorted) === 0n)
      for (const id of waiting.splice(ready, 1)) {
        sorted.push(id)
        unsorted ^= this.bit(id)
      }
    }
    return sorted
  }

  private bit(id: string): bigint {
    return this.bits.get(id) ?? 0n
  }

  private visit(id: string, path: Set<string>): void {
    if (this.ancestors.has(id)) return
    path.add(id)
    let ancestors = 0n
    let closesCycle = false
    for (const dependency of this.edges.get(id) ?? []) {
      if (!path.has(dependency)) {
        this.visit(dependency, path)
        ancestors |= this.bit(dependency) | (this.ancestors.get(dependency) ?? 0n)
      } else if (!closesCycle) {
        closesCycle = true
        this.cycles.push([...path].slice([...path].indexOf(dependency)))
      }
    }
    path.delete(id)
    this.ancestors.set(id, ancestors)
    this.order.push(id)
  }
}
