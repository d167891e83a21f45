# belay eval evals/announce.yaml
graph: announce

# No person is asked in an eval, and nothing is really published.
gates:
  - { tool: publish, decision: approve }
stubs:
  publish: { file: nowhere.txt }

cases:
  - name: a sentence
    input: { text: Version 2 is out. }
    assert: output.words == 4
  - name: extra spaces
    input: { text: "  Café   opens today " }
    assert: output.words == 3
