// Makes text of mammoth's HTML, with each note after the text of its page and a line for each row of a table.

import type { Element } from '@xmldom/xmldom'
import { PAGE_MARK } from './word-prepare.js'
import { children, descendants, parseXml } from './xml.js'

const NOTE_MARK = '\uFDD2'
const NOTE = new RegExp(`${NOTE_MARK}(.*?)${NOTE_MARK}`, 'g')
const oneLine = (text: string): string => text.trim().replace(/\s*\n\s*/g, ' / ')

export function pagesOf(html: string): string[] {
  const root = parseXml(`<html>${html}</html>`)
  const notes = new Map<string | null, Element>()
  for (const note of descendants(root, 'li')) notes.set(note.getAttribute('id'), note)
  for (const title of descendants(root, 'dt')) notes.set(title.getAttribute('id'), title.nextSibling as Element)

  // Word marks a page both where the author broke it and where it began the next.
  const pages = inner(root).split(PAGE_MARK)
  return pages
    .filter((page) => page.trim() !== '')
    .map((page) => {
      const below: string[] = []
      const text = page.replace(NOTE, (_, reference: string) => {
        const [id = '', label = ''] = reference.split(' ')
        const note = notes.get(id)
        if (note) below.push(`${label} ${oneLine(inner(note).replace(NOTE, ''))}`)
        return label
      })
      return [text.replace(/^\n+/, '').trimEnd(), below.join('\n')]
        .join('\n\n')
        .replace(/\n{3,}/g, '\n\n')
        .trimEnd()
    })
}

function inner(element: Element): string {
  return Array.from(element.childNodes, (node) =>
    node.nodeType === node.ELEMENT_NODE ? textOf(node as Element) : node.nodeValue,
  ).join('')
}

function textOf(element: Element): string {
  if (element.tagName === 'table') return `\n${tableOf(element)}\n`
  // These hold the notes and the comments.
  if (element.tagName === 'ol' || element.tagName === 'dl') return ''
  const text = inner(element)
  switch (element.tagName) {
    case 'p':
    case 'br':
      return `${text}\n`
    case 'sup':
      return text.includes(NOTE_MARK) || text.trim() === '' ? text : `^${text}`
    case 's':
      return `~~${text}~~`
    case 'input':
      return element.hasAttribute('checked') ? '☒' : '☐'
    case 'img':
      return element.getAttribute('alt') ? `[Picture: ${element.getAttribute('alt')}]` : ''
    case 'a':
      return linkOf(element.getAttribute('href') ?? '', text)
    default:
      return text
  }
}

function linkOf(target: string, text: string): string {
  if (/^#(footnote|endnote|comment)-ref-/.test(target)) return ''
  if (/^#(footnote|endnote|comment)-/.test(target)) {
    const label = text.replace(/\s/g, '').replace('[', target.startsWith('#comment') ? '[Comment:' : '[^')
    return `${NOTE_MARK}${target.slice(1)} ${label}${NOTE_MARK}`
  }
  return /^https?:/.test(target) && !target.includes(text.trim()) ? `${text} (${target})` : text
}

/** Every row has every column. A cell that spans rows is repeated in each, and one that spans columns leaves the rest empty. */
function tableOf(table: Element): string {
  const rows = children(table).flatMap((part) => (part.tagName === 'tr' ? [part] : children(part)))
  const grid = rows.map((): (string | undefined)[] => [])
  const lines = rows.map((row, index) => {
    const line = grid[index] ?? []
    let [column, startsPage] = [0, false]
    for (const cell of children(row)) {
      const content = inner(cell)
      startsPage ||= content.includes(PAGE_MARK)
      const text = oneLine(content.replaceAll(PAGE_MARK, '')).replaceAll('|', '\\|')
      const [across, down] = ['colspan', 'rowspan'].map((name) => Number(cell.getAttribute(name)) || 1) as [
        number,
        number,
      ]
      while (line[column] !== undefined) column++
      for (const covered of grid.slice(index, index + down))
        for (let offset = 0; offset < Math.min(across, 63); offset++) covered[column + offset] = offset ? '' : text
    }
    return `${startsPage ? PAGE_MARK : ''}| ${Array.from(line, (text) => text ?? '').join(' | ')} |\n`
  })
  return lines.join('')
}
