import { readdirSync, readFileSync } from 'node:fs'

/** Every graph in YAML that the examples and templates have, by its file. */
export const EXAMPLE_GRAPHS = ['examples', 'templates']
  .flatMap((root) => readdirSync(root, { recursive: true }).map((file) => `${root}/${file}`))
  .filter((file) => /^[^/]+\/[^/]+\/graphs\/[^/]+\.yaml$/.test(file))
  .sort()
  .map((file) => [file, readFileSync(file, 'utf8')])

/** Whatever the examples do not do. */
export const ODD_GRAPH = `# The top of the file.
%YAML 1.2
---
name: 'odd'   # spaced out
nodes:
    base: &base
        type: agent
        # About the prompt.
        prompt: >
            Folded over
            two lines.
        tools:
        - lookup    # not indented
        - "send_email"
        limits: &limits {turns: 2,attempts: 1}

    "second-one":
        <<: *base
        instructions:
            plain, and on
            lines of its own
        description: # nothing yet
    third:
        type: value
        value: [
            *limits, # shared
            { a: , b },
            -1,
        ]
        checks:
          -   assert: !!str output != null
              expected: 'it''s there'
          -
            judge: |+
              Kept

    # A comment at the end.
output: {all: "\${{ nodes['second-one'] }}", none: ~}
`
