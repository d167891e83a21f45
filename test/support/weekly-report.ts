/** A graph that queries sales, drafts a report that meets `schema`, and mails it once it is approved. */
export const weeklyReport = (schema) => `
input: { type: object, required: [regions, to], properties: { regions: { type: array }, to: { type: string } } }
budget: { usd: 2, tokens: 200000, time: 1h }
nodes:
  sales:
    type: map
    over: input.regions
    node: { type: tool, tool: query_sales, args: { region: "\${{ item }}" } }
  draft:
    type: agent
    instructions: You write short sales reports.
    prompt: "Report on these figures: \${{ nodes.sales }}"
    schema: ${JSON.stringify(schema)}
    checks:
      - { assert: "size(output.regions) == size(input.regions)", expected: one entry per region }
  send:
    type: tool
    tool: send_email
    args: { to: "\${{ input.to }}", body: "\${{ nodes.draft.text }}" }
    onReject: { back: draft, max: 3 }
output: { report: "\${{ nodes.draft.text }}" }
`
