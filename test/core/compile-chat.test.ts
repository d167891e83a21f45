import { expect, test } from 'vitest'
import { speakersOf } from '../../core/chat/speakers.js'
import { compileGraph } from '../../core/compile/compile.js'

const agent = (more = {}) => ({ type: 'agent', prompt: '${{ input.message }}', ...more })
const compile = (graph) =>
  compileGraph(
    JSON.stringify({ name: 'desk', serve: ['chat'], nodes: { a: agent() }, output: '${{ nodes.a }}', ...graph }),
    {},
  )
const route = { type: 'router', routes: [{ if: 'input.message == ""', to: 'a' }], default: 'b' }

test.each([
  ['no agent', { nodes: { a: { type: 'value', value: 1 } } }, 'serve'],
  ['an agent that answers in JSON', { nodes: { a: agent({ schema: { type: 'object' } }) } }, 'serve'],
  ['an output that is more than its text', { output: { reply: '${{ nodes.a }}' } }, 'serve'],
  ['two last agents and no output', { nodes: { a: agent(), b: agent() }, output: undefined }, 'serve'],
  ['a message that is no text', { input: { type: 'object', properties: { message: { type: 'number' } } } }, 'input'],
  ['other required input', { input: { type: 'object', required: ['order'] } }, 'input.required'],
])('serve: [chat] is refused with %s', (_, graph, path) => {
  expect(compile(graph).errors).toMatchObject([{ path, remedy: expect.any(String) }])
})

test.each([
  ['the output', {}, { a: false }],
  ['the last node', { output: undefined }, { a: false }],
  ['an agent with checks', { nodes: { a: agent({ checks: [{ assert: 'output != ""' }] }) } }, { a: true }],
  ['an agent under review', { nodes: { a: agent(), b: { type: 'approval', needs: ['a'] } } }, { a: true }],
  ['a choice', { output: '${{ nodes.a.contains("x") ? "No." : nodes.a }}' }, { a: true }],
  [
    'the branches of a router',
    { nodes: { route, a: agent(), b: agent() }, output: '${{ coalesce(nodes.a, nodes.b) }}' },
    { a: false, b: false },
  ],
])('who speaks, and whether their text is held back: %s', (_, graph, held) => {
  const { plan } = compile(graph)
  expect(Object.fromEntries(speakersOf(plan).map((speaker) => [speaker.node, speaker.held]))).toEqual(held)
  expect(plan.nodes.filter(({ memory }) => memory === 'thread').map(({ id }) => id)).toEqual(Object.keys(held))
})

test("a speaker is shown a message's files unless the graph does something else with them", () => {
  const filesOf = (nodes) => compile({ nodes }).plan.nodes[0].files
  expect(filesOf({ a: agent() })).toEqual({ expression: 'coalesce(input.files, [])' })
  expect(filesOf({ a: agent({ files: [] }) })).toEqual({ literal: [] })
  expect(filesOf({ a: agent(), b: { type: 'value', value: '${{ input.files }}' } })).toBeUndefined()
})
