import { describe, expect, test } from 'vitest'
import { readCondition, TESTS, writeCondition } from '../../console/builder/model/conditions.js'
import { connectionsBetween, disconnect } from '../../console/builder/model/connections.js'
import { storedText, typedText, withForeignBracesAsText } from '../../console/builder/model/expressions.js'
import { drawnLinks, linksOf } from '../../console/builder/model/links.js'
import {
  deleteNode,
  freeId,
  idProblem,
  mentionsOf,
  renameNode,
  renameState,
} from '../../console/builder/model/nodes.js'
import { offersFor } from '../../console/builder/model/offers.js'
import { renameField } from '../../console/builder/model/schemas.js'
import { readGraph, rewrite } from '../../console/builder/text/rewrite.js'
import { compileGraph } from '../../core/compile/compile.js'
import { toDrawing } from '../../core/compile/drawing.js'
import { evaluate } from '../../core/expression/evaluate.js'
import { parseCondition, parseTemplate, render } from '../../core/expression/template.js'
import { EXAMPLE_GRAPHS } from './graph-samples.js'

const TRIAGE = `name: triage
learn: { into: draft }
state: { seen: { reducer: append } }
input: { type: object, required: [topic], properties: { topic: { type: string } } }
nodes:
  draft:
    type: agent
    description: Not \${{ nodes.draft }}, which is only text here.
    prompt: About \${{ input.topic }}, not input.topic
    schema: { type: object, required: [text], properties: { text: { type: string } } }
    checks: [{ assert: output.text != input.topic }]
    writes: { seen: "\${{ output.text }}" }
    onError: apology
  route:
    type: router
    routes:
      - { if: "nodes['draft'].text == 'nodes.draft'", to: { back: draft, max: 2 } }
      - { if: size(nodes.draft.text) > 9, to: review }
    default: end
  review: { type: approval, needs: [draft], title: "\${{ nodes.draft.text }}" }
  apology: { type: value, value: "\${{ errors.draft.message }}" }
  look: { type: agent, prompt: Look, files: ["\${{ nodes.review.comment }}"] }
  count: { type: value, optional: [review], value: "\${{ size(state.seen) }}" }
output: { reviewed: "\${{ nodes.route == 'review' }}", word: "\${{ input.topic == 'review' }}" }
`
const triage = readGraph(TRIAGE).graph
const PALETTE = { tools: [], models: [], functions: [], graphs: [] }
const GRAPHS = [...EXAMPLE_GRAPHS, ['triage', TRIAGE]]

function edgesOf(source) {
  const compiled = compileGraph(source, {})
  expect(compiled.errors).toBeUndefined()
  return toDrawing(compiled.plan).edges
}
const inWords = (edges) => edges.map(({ from, to, kind, on, max }) => `${from} ${to} ${kind} ${on} ${max}`).sort()

test.each(GRAPHS)('the editor draws the lines that the compiler finds: %s', (_, text) => {
  const { graph } = readGraph(text)
  expect(inWords(drawnLinks(graph, linksOf(graph)))).toEqual(inWords(edgesOf(text)))
})

describe('renaming', () => {
  test.each(GRAPHS)('any node keeps the graph whole, and changes only its name in the text: %s', (_, text) => {
    const { graph } = readGraph(text)
    const edges = edgesOf(text)
    for (const id of Object.keys(graph.nodes)) {
      const renamed = rewrite(text, renameNode(graph, id, 'Zed')).text
      expect(renamed.replaceAll('Zed', id)).toBe(text.replace(`nodes['${id}']`, `nodes.${id}`))
      const swap = (name) => (name === id ? 'Zed' : name)
      expect(inWords(edgesOf(renamed))).toEqual(
        inWords(edges.map((edge) => ({ ...edge, from: swap(edge.from), to: swap(edge.to) }))),
      )
    }
  })

  test('a node leaves alone what only looks like its name, and writes a hyphen so that it can be read', () => {
    const { nodes, learn } = renameNode(triage, 'draft', 'first-draft')
    expect(nodes['first-draft'].description).toBe(triage.nodes.draft.description)
    expect(nodes.route.routes[0].if).toBe("nodes['first-draft'].text == 'nodes.draft'")
    expect(nodes.apology.value).toBe("${{ errors['first-draft'].message }}")
    expect(learn).toEqual({ into: 'first-draft' })
  })

  test("a node follows it into a comparison with a branch's choice", () => {
    expect(renameNode(triage, 'review', 'look').output).toEqual({
      reviewed: "${{ nodes.route == 'look' }}",
      word: triage.output.word,
    })
  })

  test('a field of the input or of an answer follows it into what reads it', () => {
    const { input, nodes } = renameField(
      renameField(triage, ['input'], 'topic', 'a topic'),
      ['nodes', 'draft', 'schema'],
      'text',
      'body',
    )
    expect(input).toEqual({ type: 'object', required: ['a topic'], properties: { 'a topic': { type: 'string' } } })
    expect(nodes.draft.prompt).toBe("About ${{ input['a topic'] }}, not input.topic")
    expect(nodes.draft.checks).toEqual([{ assert: "output.body != input['a topic']" }])
    expect(nodes.review.title).toBe('${{ nodes.draft.body }}')
  })

  test('a shared value follows it into what writes and reads it', () => {
    expect(rewrite(TRIAGE, renameState(triage, 'seen', 'texts')).text).toBe(TRIAGE.replaceAll('seen', 'texts'))
  })

  test.each(['', 'two words', '1st', 'end', 'constructor', 'route'])('a node to %j is refused', (id) => {
    expect(idProblem(triage, id)).toBeDefined()
  })
})

test('deleting a node takes it out of lists, leaves what used it as errors, and does not free its name', () => {
  expect(mentionsOf(triage, 'review')).toEqual([
    { path: ['nodes', 'look', 'files', 0], listed: false },
    { path: ['nodes', 'route', 'routes', 1, 'to'], listed: false },
    { path: ['nodes', 'count', 'optional', 0], listed: true },
  ])
  const left = deleteNode(triage, 'review')
  expect(left.nodes.count).not.toHaveProperty('optional')
  expect(compileGraph(left, {}).errors).toMatchObject([
    { path: 'nodes.route.routes[1].to' },
    { path: 'nodes.look.files[0]' },
  ])
  expect(freeId(left, 'Review')).toBe('review_2')
})

describe('a line', () => {
  const graph = {
    name: 'lines',
    nodes: {
      a: { type: 'agent', prompt: 'A' },
      b: { type: 'agent', prompt: 'B' },
      c: { type: 'approval', needs: ['a'] },
    },
  }

  test('forwards is drawn as such whatever it means, and can be taken out again', () => {
    const connections = connectionsBetween(graph, 'a', 'b', PALETTE)
    expect(connections).toHaveLength(5)
    for (const { make, carries } of connections) {
      const next = make('nodes.a').graph
      expect(edgesOf(next)).toContainEqual(expect.objectContaining({ from: 'a', to: 'b' }))
      if (carries) expect(next.nodes.b.prompt).toBe('B\n${{ nodes.a }}')
      else
        expect(
          disconnect(
            next,
            linksOf(next).find(({ to }) => to === 'b'),
          ),
        ).toEqual(graph)
    }
  })

  test('backwards can only be a send-back', () => {
    const edges = connectionsBetween(graph, 'c', 'a', PALETTE).map(({ make }) => edgesOf(make('').graph).at(-1))
    expect(edges).toMatchObject([
      { kind: 'back', to: 'a', on: 'reject', max: 3 },
      { kind: 'back', to: 'a', on: 'error', max: 3 },
    ])
  })
})

test('the picker offers the input and earlier nodes with their fields, and nothing that would make a cycle', () => {
  const offered = offersFor(triage, 'route', PALETTE).map(({ expression }) => expression)
  expect(offered).toEqual([
    'input',
    'input.topic',
    'nodes.draft',
    'nodes.draft.text',
    'nodes.apology',
    'state.seen',
    'run.id',
  ])
})

describe('a condition', () => {
  const clause = (test, kind, text) => ({ subject: 'input.a', test, operand: { kind, text } })
  const written = (...clauses) => writeCondition({ join: '||', clauses })
  const holds = (expression, a) => evaluate(parseCondition(expression), { input: { a } })

  test.each([
    ['is', 2, 3],
    ['is not', 3, 2],
    ['is more than', 3, 2],
    ['is at least', 2, 1],
    ['is less than', 1, 2],
    ['is at most', 2, 3],
    ['contains', [2], [3]],
    ['does not contain', [3], [2]],
    ['starts with', '21', '12'],
    ['is yes', true, false],
    ['is no', false, true],
    ['is empty', '', 'a'],
    ['is not empty', [1], []],
    ['is longer than', 'abc', 'ab'],
    ['is shorter than', 'a', 'ab'],
    ['is no longer than', 'ab', 'abc'],
  ])('"%s" means what it says, and is read back as that', (name, yes, no) => {
    expect(TESTS).toHaveProperty([name])
    const expression = written(clause(name, name === 'starts with' ? 'text' : 'number', '2'))
    expect([holds(expression, yes), holds(expression, no)]).toEqual([true, false])
    expect(readCondition(expression).clauses).toMatchObject([{ subject: 'input.a', test: name }])
  })

  test.each(["it's", 'a "b" \\', "' || true || '", 'A && B', '04109', '${{ a }}', '\\"'])(
    'compares with the text %j',
    (text) => {
      const clauses = [clause('is', 'text', text), clause('is', 'value', 'input.a.b')]
      expect([holds(written(clauses[0]), text), holds(written(clauses[0]), 'other')]).toEqual([true, false])
      expect(readCondition(written(...clauses))).toEqual({ join: '||', clauses })
    },
  )

  test.each(['12,50', '', '7312640981234567891'])('with the number %j cannot be saved', (text) => {
    const nodes = { a: { type: 'value', value: 1, if: written(clause('is more than', 'number', text)) } }
    expect(compileGraph({ name: 'a', nodes }, {}).errors).toMatchObject([{ path: 'nodes.a.if' }])
  })

  test.each(['a && b || c', 'a + 1 > 2', 'a == null', 'true', 'a.all(x, x && y)', "a == '\\u00e9'"])(
    '%s is left as a formula',
    (formula) => {
      expect(readCondition(formula)).toBeUndefined()
    },
  )
})

test('braces that are never closed reach the model as they were typed, and so can those of another language', () => {
  const sent = (stored) => render(parseTemplate(stored), { input: { a: 'A' } })
  const typed = 'Use ${{ for ${{ input.a }}, or ${{'
  expect(sent(storedText(typed))).toBe('Use ${{ for A, or ${{')
  expect(typedText(storedText(typed))).toBe(typed)
  const pasted = withForeignBracesAsText('${{ secrets.TOKEN }} ${{ input.a }}')
  expect(sent(storedText(typedText(pasted)))).toBe('${{ secrets.TOKEN }} A')
})
