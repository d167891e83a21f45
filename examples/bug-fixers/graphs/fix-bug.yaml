name: fix-bug
description: Fixes one bug in the shop, and merges the fix once its test passes.

input:
  type: object
  required: [repo, report, test]
  properties: { repo: { type: string }, report: { type: string }, test: { type: string } }

# The tests are not listed, so an agent cannot pass them by changing them.
workspace: { repo: "${{ input.repo }}", ref: main, write: [docs, src, migrations] }

nodes:
  fix:
    type: agent
    instructions: You fix bugs. When you are done, reply with a one-line commit message and nothing else.
    prompt: "${{ input.report }} The test ${{ input.test }} has to pass."
    tools: [list_files, search_files, read_file, edit_file, write_file, run_command]
    checks:
      - { command: [node, --test, "${{ input.test }}"], expected: the test passes }

  commit:
    type: tool
    tool: git_commit
    args: { message: "${{ nodes.fix }}" }

  diff:
    type: tool
    tool: git_diff
    needs: [commit]

  # The config's policies read `paths`, which come from git and not from the agent.
  merge:
    type: tool
    tool: merge
    description: Merge a small bug fix whose test has passed.
    args:
      repo: "${{ input.repo }}"
      report: "${{ input.report }}"
      commit: "${{ nodes.diff.head }}"
      paths: "${{ nodes.diff.paths }}"
      diff: "${{ nodes.diff.diff }}"
    onReject: { back: fix, max: 2 }

output:
  message: "${{ nodes.fix }}"
  paths: "${{ nodes.diff.paths }}"
  commit: "${{ nodes.merge.merged }}"
