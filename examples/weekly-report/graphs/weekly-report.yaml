name: weekly-report
description: Drafts a sales report, checks it, and e-mails it once a person approves.

input:
  type: object
  required: [regions, to]
  properties:
    regions: { type: array, minItems: 1, uniqueItems: true, items: { enum: [north, south, east, west] } }
    to: { type: string, format: email }

budget: { tokens: 200000, time: 1h }

nodes:
  sales:
    type: tool
    tool: query_sales
    args: { regions: "${{ input.regions }}" }

  # Arithmetic needs no model.
  total:
    type: value
    value: "${{ nodes.sales.map(row, row.revenue).sum() }}"

  draft:
    type: agent
    instructions: >-
      You write short sales reports. Put the report in `text`, with one sentence for each region and one for the
      total. List the regions that it covers in `regions`.
    prompt: |
      Report on this week's figures, in US dollars: ${{ nodes.sales }}
      Total revenue: ${{ nodes.total }}
    schema:
      type: object
      required: [text, regions]
      additionalProperties: false
      properties:
        text: { type: string }
        regions: { type: array, items: { type: string } }
    checks:
      - assert: size(output.regions) == size(input.regions)
        expected: one entry per region

  # send_email is irreversible, so a person sees these arguments first. A rejection goes back to the draft.
  send:
    type: tool
    tool: send_email
    args: { to: "${{ input.to }}", subject: Weekly sales report, body: "${{ nodes.draft.text }}" }
    onReject: { back: draft, max: 3 }

output:
  report: "${{ nodes.draft.text }}"
  total: "${{ nodes.total }}"
  email: "${{ nodes.send }}"
