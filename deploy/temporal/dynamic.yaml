limit.maxIDLength:
  - value: 255
# These two shorten the time between one step of a run and the next.
history.transferProcessorMaxPollRPS:
  - value: 1000
system.enableActivityEagerExecution:
  - value: true
