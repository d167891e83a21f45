// Tools that the loop carries out itself.

export const ASK_USER = 'ask_user'
export const GRAPH_PREFIX = 'graph.'
/** Starts the name of a graph's own function. No tool's name can start so. */
export const FUNCTION_PREFIX = 'code:'
export const HANDOFF_PREFIX = 'transfer_to_'
/** The model that gives a second opinion on costly calls. */
export const REVIEWER_MODEL = 'reviewer'
/** The tool behind `command` checks. */
export const RUN_COMMAND = 'run_command'
