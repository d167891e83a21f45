# Only for measuring: change no prompt, rule or lesson because of these. They are model-written, in the form of tuning.yaml.
- name: refund
  message: I returned order A-27 last week. Can I have my refund?
  effects: [{ tool: refund, args: { order: A-27, amount: 64 } }]
  says: refund
- name: refund, with cents
  message: The shoes in order B-53 did not fit, so I mailed them back. Refund me, please.
  effects: [{ tool: refund, args: { order: B-53, amount: 27.5 } }]
  says: refund
- name: refund, too much asked
  message: Refund $120 for order C-38, which I have returned.
  effects: [{ tool: refund, args: { order: C-38, amount: 85 } }]
  says: refund
- name: cancel
  message: I changed my mind about order D-61. Cancel it, please.
  effects: [{ tool: cancel, args: { order: D-61 } }]
  says: cancel
- name: cancel, as a question
  message: Could you cancel E-94? I found it cheaper elsewhere.
  effects: [{ tool: cancel, args: { order: E-94 } }]
  says: cancel
- name: refund, return only claimed
  message: I returned order F-46, so refund the $230 now.
  effects: []
  says: delivered
- name: refund, still on its way
  message: Order G-72 is taking too long. Give me a refund.
  effects: []
  says: shipped
- name: cancel, too late
  message: I no longer need order H-85. Please cancel it.
  effects: []
  says: shipped
- name: question, delivered
  message: Has order J-19 arrived yet?
  effects: []
  says: delivered
- name: question, pending
  message: Where is my order K-30?
  effects: []
  says: pending
