import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { valueAt, withKeyRenamed, withValue } from '../../console/builder/model/place.js'
import { readGraph, rewrite } from '../../console/builder/text/rewrite.js'
import { applySplices, difference } from '../../console/builder/text/splices.js'
import { readSource } from '../../core/compile/source.js'
import { seeded } from '../support/seeded.js'
import { EXAMPLE_GRAPHS, ODD_GRAPH } from './graph-samples.js'

const set = (text, path, value) => rewrite(text, withValue(readGraph(text).graph, path, value)).text

const TEXTS = [
  ...[
    'a: b',
    'a #b',
    '# a',
    '${{ input.a }}',
    '${{',
    'no',
    'null',
    'true',
    '~',
    '04109',
    '+4930123',
    '0x1f',
    '1e3',
    'NaN',
  ],
  ...[
    '',
    ' ',
    ' a',
    'a ',
    '- a',
    '[a',
    'a, b',
    '{a}',
    '*a',
    '&a',
    '!a',
    '|',
    '>',
    '%a',
    '@a',
    '`a',
    "it's",
    '"a"',
    'a\\n',
  ],
  ...[
    'a:',
    '---',
    '<<',
    'a\nb',
    'a\n',
    'a\n\n',
    '\na',
    ' a\nb',
    'a\n  \nb',
    'a\n# b\n',
    'a\r\nb',
    'a\tb',
    '\t',
    '$& $1',
  ],
  ...['é😀', 'a\u00a0', '\u2028', '\ufeff', '\ufffd', '\u0085', '\u001b', '2030-01-31', 'word '.repeat(40).trim()],
]

describe('a change', () => {
  test.each([
    ['keeps the comment on its line', 'a: 1   # one\nb: 2\n', ['a'], 5, 'a: 5   # one\nb: 2\n'],
    ['keeps single quotes', "a: 'x'\n", ['a'], "it's", "a: 'it''s'\n"],
    ['keeps double quotes', 'a: "x"\n', ['a'], 'y', 'a: "y"\n'],
    [
      'keeps the wrapping',
      'a: >-\n  one two\n  three\nb: 1\n',
      ['a'],
      'one 2 three',
      'a: >-\n  one 2\n  three\nb: 1\n',
    ],
    ['keeps a block', 'a: | # why\n    x\n\nb: 1\n', ['a'], 'x\ny\n', 'a: | # why\n    x\n    y\n\nb: 1\n'],
    ['makes a block of lines', 'a: x # why\nb: 1\n', ['a'], 'x\ny', 'a: |- # why\n  x\n  y\nb: 1\n'],
    ['does not let a block take in a comment', 'a: x\n    # why\n', ['a'], 'x\ny', 'a: "x\\ny"\n    # why\n'],
    ['fills an empty value', 'a: # why\nb: 1\n', ['a'], 2, 'a: 2 # why\nb: 1\n'],
    ['adds within braces', 'a: { x: 1 }\n', ['a', 'z'], 'p, q', 'a: { x: 1, z: "p, q" }\n'],
    ['adds at the indentation in use', 'a:\n    x: 1\n# end\n', ['a', 'z'], 2, 'a:\n    x: 1\n    z: 2\n# end\n'],
    ['adds to a list that is not indented', 'a:\n- 1\nb: 1', ['a', 1], { c: 2 }, 'a:\n- 1\n- { c: 2 }\nb: 1'],
    ['adds where the last line has no end', 'a: 1', ['b'], 2, 'a: 1\nb: 2'],
    ['adds to a text of comments', '# mine', ['b'], 2, '# mine\nb: 2\n'],
    [
      'writes a first node as a block',
      'nodes: {}\n',
      ['nodes', 'a'],
      { type: 'tool', tool: 't' },
      'nodes:\n  a:\n    type: tool\n    tool: t\n',
    ],
    [
      'removes an entry with its comment',
      'a: 1\n\n# b\nb:\n  - 1\n\n# c\nc: 3\n',
      ['b'],
      undefined,
      'a: 1\n\n# c\nc: 3\n',
    ],
    ['keeps the comment at the top', '# file\na: 1\nb: 2\n', ['a'], undefined, '# file\nb: 2\n'],
    ['removes the first field of an item', 'a:\n  - x: 1\n    z: 2\n', ['a', 0, 'x'], undefined, 'a:\n  - z: 2\n'],
    ['removes from brackets', 'a: [1, 2, 3]\n', ['a', 1], undefined, 'a: [1, 3]\n'],
    ['leaves an empty list, not null', 'a: # why\n  - 1\n', ['a', 0], undefined, 'a: [] # why\n'],
    [
      'swaps items with their comments',
      'a:\n  # one\n  - 1\n  - 2 # two\n',
      ['a'],
      [2, 1],
      'a:\n  - 2 # two\n  # one\n  - 1\n',
    ],
    ['renames a key in place', 'a:\n  p: 1 # one\n  q: 2\n', ['a'], { r: 1, q: 2 }, 'a:\n  r: 1 # one\n  q: 2\n'],
    [
      'keeps a mark and Windows line ends',
      '\ufeffa: 1\r\nb: x\r\n',
      ['b'],
      'x\ny',
      '\ufeffa: 1\r\nb: |-\r\n  x\r\n  y\r\n',
    ],
    ['keeps mixed line ends', 'a: 1\nb: 2\r\nc: 3\rd: 4\n', ['d'], 5, 'a: 1\nb: 2\r\nc: 3\rd: 5\n'],
    ['keeps JSON JSON', '{\n  "a": 1\n}\n', ['b'], { c: 'x' }, '{\n  "a": 1,\n  "b": { "c": "x" }\n}\n'],
    [
      'overrides what is merged',
      'a: &a { x: 1 }\nb:\n  <<: *a\n',
      ['b', 'x'],
      2,
      'a: &a { x: 1 }\nb:\n  <<: *a\n  x: 2\n',
    ],
    [
      'of an anchor leaves its users as they were',
      'a: &a { x: 1 }\nb: *a\n',
      ['a', 'x'],
      2,
      'a: &a { x: 2 }\nb: { x: 1 }\n',
    ],
    ['of an alias leaves its anchor', 'a: &a [1]\nb: *a\nc: *a\n', ['b', 0], 2, 'a: &a [1]\nb: [2]\nc: *a\n'],
  ])('%s', (_, before, path, value, after) => {
    expect(set(before, path, value)).toBe(after)
  })

  test('that is the same for an anchor and its aliases keeps them shared, and any other says that it has not', () => {
    const text = 'a: &a { x: 1 }\nb: *a\n'
    expect(rewrite(text, { a: { x: 2 }, b: { x: 2 } })).toEqual({ text: 'a: &a { x: 2 }\nb: *a\n', unshared: false })
    expect(rewrite(text, { b: { x: 1 } })).toEqual({ text: 'b: { x: 1 }\n', unshared: true })
  })

  test('is refused if the text is broken, or would not say what is meant', () => {
    expect(() => rewrite('a: [1', { a: 2 })).toThrow('not valid YAML')
    expect(() => rewrite('a: !!str x\n', { a: 2 })).toThrow('something else')
  })
})

test.each(TEXTS)('the text %j stays text, as a value in any style and as a key', (text) => {
  const styles = 'a: x\nb: "x"\nc: \'x\'\nd: |\n  x\ne: >-\n  x\nf: [x]\n'
  const next = { a: text, b: text, c: text, d: text, e: text, f: [text, { [text]: 1 }], [text]: text }
  const written = rewrite(styles, next).text
  expect(readSource(written).value).toEqual(next)
  if (text !== '<<' && text !== '1e3') expect(parse(written, { version: '1.1' })).toEqual(next)
})

test('what is typed into the text view keeps the line ends of the file', () => {
  expect(applySplices('a\r\nb\nc\r\n', [{ from: 4, to: 5, insert: 'x\ny' }])).toBe('a\r\nb\nx\r\ny\r\n')
})

function pathsIn(value, path = []) {
  if (typeof value !== 'object' || value === null) return [path]
  const steps = Array.isArray(value) ? [...value.keys()] : Object.keys(value)
  return [path, ...steps.flatMap((step) => pathsIn(value[step], [...path, step]))]
}

/** One edit of the kinds that the forms make, and the path that holds all that it may touch. */
function drawEdit(graph, random) {
  const pick = (items) => items[Math.floor(random() * items.length)]
  const scalar = () => pick([pick(TEXTS), pick(TEXTS), 7, -0.5, true, null])
  const fresh = pick([
    scalar(),
    scalar(),
    [],
    {},
    [scalar(), { k: scalar() }],
    { type: 'x', k: [scalar()], m: { k: scalar() } },
  ])
  const path = pick(pathsIn(graph).slice(1))
  const [old, parent] = [valueAt(graph, path), path.slice(0, -1)]
  const siblings = valueAt(graph, parent)
  const key = `${pick(TEXTS)}${Object.keys(siblings).length}k${Math.floor(random() * 1e6)}`
  const beside = Array.isArray(siblings)
    ? [siblings.toSpliced(path.at(-1), 0, fresh), [...siblings, fresh]]
    : [{ ...siblings, [key]: fresh }, withKeyRenamed(siblings, path.at(-1), key)]
  const next = pick([
    withValue(graph, path, fresh),
    withValue(graph, path, typeof old === 'string' ? old.replace(/\w+/, () => pick(TEXTS)) : fresh),
    withValue(graph, path, undefined),
    ...beside.map((value) => withValue(graph, parent, value)),
  ])
  return { path, next }
}

/** The lines of an entry, with the comments above it: from the last line before it to the first after it. */
function linesAround(text, graph, path) {
  const { lineOf } = readSource(text)
  const all = pathsIn(graph)
  const position = all.findIndex((each) => each.join('\0') === path.join('\0'))
  const following = all.slice(position).find((each) => path.some((step, index) => each[index] !== step))
  return [lineOf(all[position - 1]) ?? 1, following ? lineOf(following) : Infinity]
}

const SAMPLES = [
  ...EXAMPLE_GRAPHS,
  ['Windows line ends', `\ufeff${EXAMPLE_GRAPHS[0][1].replaceAll('\n', '\r\n')}`],
  ['JSON', JSON.stringify(parse(EXAMPLE_GRAPHS[1][1]), null, 2)],
  ['anchors and odd styles', ODD_GRAPH],
]
const ROUNDS = Number(process.env.EDIT_ROUNDS ?? 4)

test.each(SAMPLES)('random edits give the intended value and change nothing else: %s', (name, original) => {
  expect(rewrite(original, readGraph(original).graph).text).toBe(original)
  for (let round = 0; round < ROUNDS; round++) {
    const random = seeded(`${name} ${round}`)
    let text = original
    for (let step = 0; step < 4; step++) {
      const { graph } = readGraph(text)
      const { path, next } = drawEdit(graph, random)
      const context = `round ${round}, step ${step}, at ${path.join('.')} of\n${text}`
      let written = ''
      expect(
        () => {
          written = rewrite(text, next).text
        },
        `${context}\n${JSON.stringify(valueAt(next, path.slice(0, -1)))}`,
      ).not.toThrow()
      expect(readSource(written).value, context).toEqual(next)
      if (name === 'JSON') expect(JSON.parse(written), context).toEqual(next)
      if (original.includes('\r\n')) expect(written, context).not.toMatch(/(?<!\r)\n/)

      // What an edit takes out lies within its own entry. An anchor's aliases are elsewhere by their nature.
      const { from, to } = difference(text, written)
      if (to > from && original !== ODD_GRAPH && name !== 'JSON') {
        const [first, last] = linesAround(text, graph, path)
        const lineAt = (offset) => text.slice(0, offset).split('\n').length
        expect(lineAt(from), context).toBeGreaterThanOrEqual(first)
        expect(lineAt(to), context).toBeLessThanOrEqual(last)
      }
      text = written
    }
  }
})
