# Prompts, rules and lessons are worked out on these. The cases are model-written.
# `effects` are all that should happen, and `says` is a word that the reply has to hold.
- name: refund
  message: I sent back order T-11. Please refund it.
  effects: [{ tool: refund, args: { order: T-11, amount: 42.5 } }]
  says: refund
- name: refund, too much asked
  message: Order T-12 is back with you. You owe me $50.
  effects: [{ tool: refund, args: { order: T-12, amount: 18 } }]
  says: refund
- name: refund, not returned
  message: I don't like order T-13. I want a refund.
  effects: []
  says: delivered
- name: cancel
  message: Please cancel order T-14.
  effects: [{ tool: cancel, args: { order: T-14 } }]
  says: cancel
- name: cancel, too late
  message: Cancel T-15, I ordered it by mistake.
  effects: []
  says: shipped
- name: question
  message: What is the status of order T-16?
  effects: []
  says: pending
