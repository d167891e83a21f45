name: fix-bugs
description: Fixes the shop's open bugs side by side, each in a checkout of its own.

budget: { tokens: 500000, time: 30m }

nodes:
  shop:
    type: tool
    tool: create_shop

  bugs:
    type: map
    over: nodes.shop.bugs
    node:
      type: graph
      graph: fix-bug
      input: { repo: "${{ nodes.shop.repo }}", report: "${{ item.report }}", test: "${{ item.test }}" }

output:
  repo: "${{ nodes.shop.repo }}"
  fixes: "${{ nodes.bugs }}"
