name: report-assistant
description: Turns a loose request into a report on the shop's orders, and e-mails it once a person approves.

input:
  type: object
  required: [request, to]
  properties:
    request: { type: string, minLength: 1 }
    to: { type: string, format: email }

budget: { tokens: 200000, time: 30m }

nodes:
  clarify:
    type: agent
    instructions: >-
      You turn a request for a report on a shop's orders into one exact question and a period, from its first day to
      its last. If the request leaves the period or the measure open, ask the user. Never guess.
    prompt: "${{ input.request }}"
    tools: [ask_user]
    schema:
      type: object
      required: [question, firstDay, lastDay]
      additionalProperties: false
      properties:
        question: { type: string }
        firstDay: { type: string, format: date }
        lastDay: { type: string, format: date }
    checks:
      - { assert: output.firstDay <= output.lastDay, expected: a period that does not end before it starts }

  query:
    type: agent
    instructions: >-
      You write one Postgres SELECT that answers a question, with $1 and $2 for the first and last day of the period.
      Do all arithmetic and rounding in the query. Try it before you reply.
    prompt: "${{ nodes.clarify }}"
    tools: [query_sql]
    schema: { type: object, required: [sql], additionalProperties: false, properties: { sql: { type: string } } }
    checks:
      - tool: query_sql
        args: { sql: "${{ output.sql }}", params: ["${{ nodes.clarify.firstDay }}", "${{ nodes.clarify.lastDay }}"] }
        assert: "!result.truncated"
        expected: a query that takes $1 and $2, runs, and gives at most 200 rows

  # The figures come from the database, not from what the agent says that it saw.
  figures:
    type: tool
    tool: query_sql
    args: { sql: "${{ nodes.query.sql }}", params: ["${{ nodes.clarify.firstDay }}", "${{ nodes.clarify.lastDay }}"] }

  draft:
    type: agent
    instructions: You write short reports as plain-text e-mails. Use only the numbers that you are given, unrounded.
    prompt: |
      The question: ${{ nodes.clarify }}
      The answer: ${{ nodes.figures.rows }}
    schema:
      type: object
      required: [subject, body]
      additionalProperties: false
      properties:
        subject: { type: string, pattern: '^[^\r\n]+$' }
        body: { type: string }
    checks:
      - tool: unsupported_numbers
        args:
          text: "${{ output.subject }} ${{ output.body }}"
          source: "${{ nodes.clarify }} ${{ nodes.figures.rows }}"
        assert: size(result) == 0
        expected: only numbers from the question and the answer

  send:
    type: tool
    tool: send_email
    args: { to: "${{ input.to }}", subject: "${{ nodes.draft.subject }}", body: "${{ nodes.draft.body }}" }
    gate:
      title: "E-mail this report to ${{ args.to }}?"
      show: { question: "${{ nodes.clarify }}", sql: "${{ nodes.query.sql }}", rows: "${{ nodes.figures.rows }}" }
    onReject: { back: draft, max: 3 }

output:
  rows: "${{ nodes.figures.rows }}"
  email: "${{ nodes.send }}"
