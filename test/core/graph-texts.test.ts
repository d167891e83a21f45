import { expect, test } from 'vitest'
import { mergeTexts } from '../../console/graphs/merge.js'
import { diffTexts } from '../../core/graphs/diff.js'
import { formatUsd } from '../../core/values/figures.js'

const node = (id) => `  ${id}:\n    type: value\n    value: 1\n`
const BASE = `description: Plain.\nnodes:\n${node('a')}`

test('two people who each add a node at the end keep both, and a change elsewhere', () => {
  const mine = BASE.replace('Plain', 'Mine') + node('mine')
  expect(mergeTexts(BASE, mine, BASE + node('theirs'))).toBe(
    BASE.replace('Plain', 'Mine') + node('theirs') + node('mine'),
  )
})

test("a field stays with its node, and is not joined to the other person's new node or to a deleted one", () => {
  const field = '    if: input.wanted\n'
  expect(mergeTexts(BASE, BASE + field, BASE + node('b'))).toBe(BASE + field + node('b'))
  expect(mergeTexts(BASE, BASE + node('b'), BASE + field)).toBe(BASE + field + node('b'))
  const [check, advice, other] = ['    checks:\n      - assert: a\n', '        expected: A\n', '      - assert: b\n']
  expect(mergeTexts(BASE + check, BASE + check + advice, BASE + check + other)).toBe(BASE + check + advice + other)
  expect(mergeTexts(BASE + node('b'), BASE + node('b') + field, BASE)).toBeUndefined()
  expect(mergeTexts(BASE, BASE + node('b'), BASE + node('b').replace('1', '2'))).toBeUndefined()
})

test('two changes to one line are not joined, unless they are the same', () => {
  expect(mergeTexts(BASE, BASE.replace('1', '2'), BASE.replace('1', '3'))).toBeUndefined()
  expect(mergeTexts(BASE, BASE.replace('1', '2'), BASE.replace('1', '2'))).toBe(BASE.replace('1', '2'))
})

test('line endings are no difference, and texts with nothing in common are replaced whole', () => {
  expect(diffTexts(BASE, BASE.replaceAll('\n', '\r\n').trimEnd())).toEqual([])
  const many = (word) => Array.from({ length: 1100 }, (_, index) => word + index).join('\n')
  expect(diffTexts(many('a'), many('b'))).toMatchObject([{ oldLines: 1100, newLines: 1100 }])
})

test('JSON on one line is compared field by field', () => {
  const [{ lines }] = diffTexts('{"name":"a","nodes":{}}', '{"name":"b","nodes":{}}')
  expect(lines.filter((line) => /^[+-]/.test(line))).toEqual(['-  "name": "a",', '+  "name": "b",'])
})

test('small amounts of money can be told apart', () => {
  const amounts = [0, 0.0000412, 0.01, 0.0148, 0.5, 0.9996, 1234.567]
  expect(amounts.map(formatUsd)).toEqual(['$0.00', '$0.0000412', '$0.01', '$0.0148', '$0.50', '$1.00', '$1,234.57'])
})
