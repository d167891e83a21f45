// The body of POST /v1/evals, without `graph`, as a schema for a form.

import { inputSchemaOf } from '../graphs/input-schema.js'
import { versionOptions } from '../graphs/version-options.js'
import { SPENDING } from '../runs/budget-fields.js'
import type { Graph, JsonObject } from '../types.js'

const text = (title: string, description = ''): JsonObject => ({ title, type: 'string', description })
const check = (expression: string): JsonObject => ({ title: 'Check', const: expression })

function caseSchema(input: JsonObject): JsonObject {
  const kind = (title: string, needed: JsonObject, optional: JsonObject = {}): JsonObject => ({
    title,
    type: 'object',
    required: Object.keys(needed),
    properties: { name: text('Name of the case'), ...needed, ...optional },
  })
  const expected = { title: 'Expected output' }
  return {
    title: 'Case',
    default: {},
    oneOf: [
      kind('Passes if the run succeeds', { input }),
      kind('Passes with exactly this output', { input, expected, assert: check('output == expected') }),
      kind('Passes if the output is text that contains this', {
        input,
        expected: text('Expected words'),
        assert: check('output.contains(expected)'),
      }),
      kind(
        'Passes if an expression holds',
        { input, assert: text('Expression', 'It sees input, output, effects and expected, as in output.total > 0.') },
        { expected },
      ),
      kind('Passes with the same output as a past run', {
        fromRun: text('Run', "The run's id. Its input and its people's answers are used again."),
        assert: check('output == expected'),
      }),
    ],
  }
}

function answerSchema(): JsonObject {
  const answer = (title: string, decision: string, more: JsonObject = {}): JsonObject => ({
    title,
    type: 'object',
    required: ['decision', ...Object.keys(more)],
    properties: {
      decision: { const: decision },
      ...more,
      node: text('Only at this node'),
      tool: text('Only for this tool'),
    },
  })
  return {
    title: 'Answer',
    oneOf: [
      answer('Approve', 'approve'),
      answer('Reject', 'reject'),
      answer('Answer with a value', 'respond', { value: {} }),
    ],
  }
}

export function evalSchemaOf(graph: Graph): JsonObject {
  const { definition, version } = graph
  // With an `$id`, references inside the graph's schema still start from that schema.
  const input = { ...inputSchemaOf(definition), $id: 'input', title: 'Input' }
  const oneOf = versionOptions(graph).map(([each, title]) => ({ const: each, title }))
  const versions = {
    version: { title: 'Version', default: version, oneOf },
    against: { title: 'Against', description: 'The cases run on that version too, which doubles the trials.', oneOf },
  }
  return {
    type: 'object',
    required: ['cases'],
    properties: {
      ...(oneOf.length > 1 && versions),
      trials: { title: 'Trials of each case', type: 'integer', minimum: 1, maximum: 100, default: 3 },
      cases: { title: 'Cases', type: 'array', minItems: 1, items: caseSchema(input) },
      gates: {
        title: 'Answers to approvals',
        description: 'Nobody is asked in a trial. The first answer that matches is given.',
        type: 'array',
        items: answerSchema(),
      },
      stubs: {
        title: 'Results of tools',
        description: "By the tool's name: what it gives in a trial, without being called.",
        type: 'object',
      },
      signals: {
        title: 'Events',
        description: "By the event's name: what a node that waits for it is sent.",
        type: 'object',
      },
      budget: { title: 'Budget for all trials', type: 'object', properties: SPENDING },
    },
  }
}
