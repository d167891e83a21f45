import type { Page } from '../core/contract/values.js'
import type { Terminal } from './terminal.js'

export type PageFlags = { limit: number; after?: string }

export async function collect<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const all: Item[] = []
  for await (const item of items) all.push(item)
  return all
}

export function showPage<Item>(
  terminal: Terminal,
  page: Page<Item>,
  list: (items: Item[]) => string,
  none: string,
): void {
  terminal.result(page, page.data.length === 0 ? none : list(page.data))
  if (page.next !== null) terminal.note(`There are more: add --after ${page.next}`, 'dim')
}
