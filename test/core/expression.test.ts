import { describe, expect, it } from 'vitest'
import { BoundedCache } from '../../core/collections/caches.js'
import { ExpressionError, evaluate, holds } from '../../core/expression/evaluate.js'
import { readsOf, resolveRead } from '../../core/expression/reads.js'
import { parseCondition, parseTemplate, render, renderText } from '../../core/expression/template.js'

const scope = {
  input: { n: 3, i: 1, half: 0.5, name: 'Ada', none: null, code: '${{ 1 + 1 }}' },
  list: ['a', 'b', 'c'],
  rows: [
    { id: 'x', score: 2 },
    { id: 'y', score: 1 },
    { id: 'z', score: 2 },
  ],
  odd: JSON.parse('{"constructor": 1, "__proto__": {"a": 2}}'),
}

describe('evaluate', () => {
  it.each([
    ['input.n + 1', 4],
    ['input.half + 1', 1.5],
    ['list[input.i]', 'b'],
    ['input.n % 2', 1],
    ['input.n / 2', 1.5],
    ['int(7 / 2)', 3],
    ['0 * -1', 0],
    ['input.n == 3 && input.n == 3.0 && input.n in [1, 3u]', true],
    ['size(list) == input.n', true],
    ['string(input.n)', '3'],
    ["[1, 'a', null, {'k': [true], 2: 1.5}]", [1, 'a', null, { k: [true], 2: 1.5 }]],
    ["{'a': 1, 'b': [2]} == {'b': [2.0], 'a': 1}", true],
    ["[1] == {'0': 1} || {'a': null} == {'b': null}", false],
    ["coalesce(input.gone, input.none.x, list[9], input.none, 'last')", 'last'],
    ['coalesce(false, true)', false],
    ['coalesce(size(input.none), input.none.map(x, x), [].max())', null],
    ['[has(input.none), has(input.gone), has(input.none.x)]', [true, false, false]],
    ['input.gone > 1 || true', true],
    ['input.gone > 1 && false', false],
    ["json({'a': ['b']}) + json('q')", '{"a":["b"]}"q"'],
    ['[rows.map(r, r.score).sum(), [].sum(), [2, 10].max(), min(2, 10)]', [5, 0, 10, 2]],
    ['[10, 9, 1.5].sort()', [1.5, 9, 10]],
    ['rows.sortBy(r, -r.score).map(r, r.id)', ['x', 'z', 'y']],
    ["[1, '1', 1.0, {'a': 1, 'b': 2}, {'b': 2, 'a': 1}].distinct()", [1, '1', { a: 1, b: 2 }]],
    ['[[1], 2, [[3]]].flatten()', [1, 2, [3]]],
    ["['a', 1, [2]].join('-')", 'a-1-[2]'],
    ['rows.map(r, r.score > 1, r.id)', ['x', 'z']],
    ['[rows.all(r, r.score > 1), rows.exists(r, r.score > 1), rows.exists_one(r, r.score > 1)]', [false, true, false]],
    ["range(size(list)).filter(i, list[i] != 'b')", [0, 2]],
    ["{'b': 1, 'a': 2}.map(k, k)", ['a', 'b']],
    ['list.slice(1).reverse()', ['c', 'b']],
    ['[1].map(input, [2].map(x, input + x))', [[3]]],
    ['cel.bind(x, input.n * 2, x + x)', 12],
    ["[size('a😀b'), 'a😀b'.substring(1, 2), 'a😀b'.indexOf('b'), 'ab'.substring(0, 9)]", [3, '😀', 2, 'ab']],
    ["['a,b,c'.split(',', 2), 'a.b'.replace('.', '$&')]", [['a', 'b,c'], 'a$&b']],
    ["input.name.matches('(?i)^ada$')", true],
    ["type(input.name) == string && type(list) == 'list'", true],
    ["timestamp('2030-01-02') - timestamp('2030-01-01T01:00:00+01:00') == duration('1d')", true],
    ["[double('1.5'), round(-2.5), bool('True')]", [1.5, -3, true]],
    ["odd.constructor + odd['__proto__'].a", 3],
    ["has(input.constructor) || 'toString' in input || has(list.length)", false],
    ["json({'__proto__': 1})", '{"__proto__":1}'],
  ])('%s', (source, expected) => expect(evaluate(source, scope)).toEqual(expected))

  it.each([
    ['input.gone', 'input has no field "gone"'],
    ['input.none.x', 'input.none is null, and has no field "x"'],
    ['list.length', 'size(x) gives the length'],
    ['list[3]', 'list is a list of 3, and has no item 3'],
    ['constructor', 'no variable "constructor"'],
    ['1 / 0', 'division by zero'],
    ['1e308 * 10', 'out of range'],
    ["double('NaN')", 'cannot read'],
    ['9007199254740993', 'too large to be exact'],
    ["'a' + 1", 'cannot add a string and a number'],
    ["[1, 'a'].sort()", 'cannot compare'],
    ['coalesce(1 / 0, 2)', 'division by zero'],
    ['coalesce([1, null].sum(), 0)', 'sum: expected a number, got null'],
    ['input.gone > 1 || false', 'no field "gone"'],
    ["timestamp('2030-01-01T09:00:00')", 'cannot read'],
    ['now()', 'no function "now"'],
    ['size()', 'size takes 1 value'],
    ["'a'.matches('(?=a)')", 'RE2'],
    ["b'a'", 'no bytes'],
    ['1 +', 'at character 4'],
  ])('refuses %s', (source, reason) => {
    expect(() => evaluate(source, scope)).toThrow(ExpressionError)
    expect(() => evaluate(source, scope)).toThrow(source)
    expect(() => evaluate(source, scope)).toThrow(reason)
  })

  it('takes only a bool as a condition', () => {
    expect(holds('input.n > 2', scope)).toBe(true)
    expect(() => holds('input.n', scope)).toThrow(ExpressionError)
  })

  it('neither copies nor changes the scope', () => {
    expect(evaluate('[rows, rows.sortBy(r, r.score)][0]', scope)).toBe(scope.rows)
    expect(scope.rows.map((row) => row.id)).toEqual(['x', 'y', 'z'])
  })
})

describe('cost', () => {
  const large = {
    rows: Array.from({ length: 10_000 }, (_, id) => ({ id, tag: `tag ${id % 100}` })),
    text: 'lorem ipsum '.repeat(250_000),
    repeated: `${'a'.repeat(100_000)}!`,
  }
  const doubling = (start: string, step: string) => `[${start}]${`.map(x, ${step})`.repeat(40)}`

  it.each([
    ['rows.sortBy(r, r.tag).map(r, r.id).sum()', 49_995_000],
    ['size(rows.distinct())', 10_000],
    ['cel.bind(ids, rows.map(r, r.id), size(rows.filter(r, r.id + 1 in ids)))', 9999],
    ["rows.all(r, coalesce(r.gone.x, r.tag).matches('^tag [0-9]+$'))", true],
    ["size(text.upperAscii() + json(text).replace('lorem', 'l'))", 5_000_002],
    ["size(text.split(' '))", 500_001],
    [String.raw`text.matches(r'[\w.]+@\w+\.[a-z]{2,4}')`, false],
    ["repeated.matches('^(a+)+$')", false],
  ])('allows %s', (source, expected) => expect(evaluate(source, large)).toEqual(expected))

  it.each([
    ['nested loops', 'rows.map(a, rows.map(b, 1))', 'too much work'],
    ['a limit behind ||', 'rows.all(a, rows.all(b, true)) || true', 'too much work'],
    ['swallowed errors', 'rows.exists(a, rows.exists(b, b.gone))', 'too much work'],
    ['a doubling string', doubling("'ab'", 'x + x'), 'too much work'],
    ['a doubling list', doubling('[1]', 'x + x'), 'too much work'],
    ['doubling escapes', doubling(`'"'`, 'json(x)'), 'too much work'],
    ['a doubling tree', doubling('1', '[x, x]'), 'too large'],
    ['comparing trees', `${doubling('1', '[x, x]')}.all(x, x == x)`, 'too much work'],
    ['many references to one string', 'rows.map(r, text)', 'too large'],
    ['a long separator', 'rows.map(r, r.tag).join(text)', 'too much work'],
    ['a long range', 'range(1e12)', 'too much work'],
    ['a large pattern', "text.matches('(.?){1000}$')", 'too much work'],
    ['a long chain', Array(2000).fill('1').join('+'), 'nested too deeply'],
    ['many signs', `${'!'.repeat(19_000)}true`, 'nested too deeply'],
  ])('refuses %s', (_, source, reason) => expect(() => evaluate(source, large)).toThrow(reason))

  it('counts a whole template as one result', () => {
    expect(() => render(parseTemplate('${{ text }}'.repeat(100)), large)).toThrow('too large')
  })

  it('forgets the oldest cached entry', () => {
    const cache = new BoundedCache(2, 100)
    expect(['a', 'b', 'a', 'c', 'a'].map((key, turn) => cache.get(key, () => turn))).toEqual([0, 1, 0, 3, 4])
  })
})

describe('templates', () => {
  it.each([
    ['plain }} text', 'plain }} text'],
    ['${{ input.n }}', 3],
    ['  ${{ list }}\n', ['a', 'b', 'c']],
    ['${{ input.n }} ${{ input.i }}', '3 1'],
    ['got ${{ list }} for ${{ input.name }}, ${{ input.none }}', 'got ["a","b","c"] for Ada, null'],
    ["${{ {'a': {'b': 1}}}}", { a: { b: 1 } }],
    [`\${{ '}}' + "\\"}}" + '''it's}}''' }}`, `}}"}}it's}}`],
    ["${{ 1 // it's one\n + 1 }}", 2],
    ["${{ '${{' }} x }}", '${{ x }}'],
    ['say ${{ input.code }}', 'say ${{ 1 + 1 }}'],
    [{ '${{ key }}': [1, '${{ input.n }}'] }, { '${{ key }}': [1, 3] }],
  ])('%j', (value, expected) => expect(render(parseTemplate(value), scope)).toEqual(expected))

  it('keeps __proto__ as a key', () => {
    expect(renderText(parseTemplate(JSON.parse('{"__proto__": "${{ 1 }}"}')), scope)).toBe('{"__proto__":1}')
  })

  it.each(['${{ 1', "${{ 'a }}"])('refuses %s', (text) => expect(() => parseTemplate(text)).toThrow('never closed'))

  it('reads a condition with or without braces, but not half of each', () => {
    expect([' a > 1\n', '${{ a > 1 }}\n'].map(parseCondition)).toEqual(['a > 1', 'a > 1'])
    expect(() => parseCondition('${{ a }} > 1')).toThrow('one expression')
  })
})

describe('reads', () => {
  it.each([
    ["nodes['a-b'].c[0] + nodes['a-b'].c[0]", [['nodes', 'a-b', 'c', 0]]],
    ['nodes.plan.topics[index]', [['nodes', 'plan', 'topics', ['index']], ['index']]],
    ['input.list[visit - 1].x', [['input', 'list'], ['visit']]],
    ['has(a.b)', [['a', 'b']]],
    ['item.map(item, item.x + input[item].y)', [['item'], ['input']]],
    ['cel.bind(nodes, a, nodes.x).size()', [['a']]],
  ])('%s', (source, expected) => expect(readsOf(source)).toEqual(expected))

  it.each([
    [['list', ['input', 'i']], 'b'],
    [['input', 'none'], null],
    [['input', 'none', 'x'], undefined],
    [['list', ['gone']], undefined],
    [['list', 'length'], undefined],
    [['input', 'constructor'], undefined],
  ])('resolves %j', (read, expected) => expect(resolveRead(read, scope)).toBe(expected))
})
