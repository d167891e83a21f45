graph: destination
trials: 4
concurrency: 2
cases:
  - name: Rome
    input: { message: "I need a flight from Paris to Rome on Friday." }
    expected: Rome
    assert: output == expected
  - name: Vienna
    input: { message: "Please book me a train to Vienna, leaving from Munich." }
    expected: Vienna
    assert: output == expected
  - name: Lisbon
    input: { message: "We are coming from Dublin and want to see Lisbon." }
    expected: Lisbon
    assert: output == expected
  - name: Oslo
    input: { message: "Two tickets to Oslo, please." }
    expected: Oslo
    assert: output == expected
  - name: Madrid
    input: { message: "My meeting is in Madrid, and I start from Berlin." }
    expected: Madrid
    assert: output == expected
  - name: Denver
    input: { message: "Get me from Boston to Denver tomorrow." }
    expected: Denver
    assert: output == expected
  - name: Seoul
    input: { message: "I live in Tokyo and have to visit Seoul." }
    expected: Seoul
    assert: output == expected
  - name: Prague
    input: { message: "Is there a bus to Prague from Warsaw?" }
    expected: Prague
    assert: output == expected
  - name: Cairo
    input: { message: "Cancel Athens. I want to go to Cairo instead." }
    expected: Cairo
    assert: output == expected
  - name: Perth
    input: { message: "One way from Sydney to Perth." }
    expected: Perth
    assert: output == expected
