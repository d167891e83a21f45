// Elements and attributes are found by their local names, since prefixes and namespaces differ between Word's dialects.

import { DOMParser, type Element, onErrorStopParsing } from '@xmldom/xmldom'

/** xmldom would otherwise go on after an error, with part of the text. It expands no entities of a file's own. */
export function parseXml(text: string): Element {
  const parser = new DOMParser({ locator: false, onError: onErrorStopParsing })
  try {
    return parser.parseFromString(text, 'text/xml').documentElement as Element
  } catch (cause) {
    throw new Error('its XML is not valid.', { cause })
  }
}

export function descendants(parent: Element | undefined, name: string): Element[] {
  return parent ? Array.from(parent.getElementsByTagNameNS('*', name)) : []
}

export function children(parent: Element | undefined): Element[] {
  return Array.from(parent?.childNodes ?? []).filter((node): node is Element => node.nodeType === node.ELEMENT_NODE)
}

export function child(parent: Element | undefined, ...path: string[]): Element | undefined {
  return path.reduce((element, name) => children(element).find(({ localName }) => localName === name), parent)
}

export function attribute(element: Element | undefined, name = 'val'): string | undefined {
  return Array.from(element?.attributes ?? []).find(({ localName }) => localName === name)?.value
}

/** A switch, such as `<w:vanish/>`, is on unless its value says otherwise. */
export function isOn(element: Element | undefined): boolean {
  return element !== undefined && !['0', 'false', 'off'].includes(attribute(element) ?? '')
}
