// The names of tools and models that mean something to Belay itself.

/** An agent's loop carries out the calls of this tool itself, as it does those of graphs and handoffs. */
export const ASK_USER = 'ask_user'
export const GRAPH_PREFIX = 'graph.'
/** Starts the name of a graph's own function. No tool's name can start so. */
export const FUNCTION_PREFIX = 'code:'
export const HANDOFF_PREFIX = 'transfer_to_'
/** The model that gives a second opinion on costly calls. */
export const REVIEWER_MODEL = 'reviewer'
/** The tool behind `command` checks. */
export const RUN_COMMAND = 'run_command'

export const BROWSER_OPEN = 'browser_open'
export const BROWSER_SUBMIT = 'browser_submit'

/** Each works on the page that the one before it left. */
export const BROWSER_TOOLS = [
  BROWSER_OPEN,
  'browser_read',
  'browser_click',
  'browser_fill',
  'browser_select',
  'browser_upload',
  'browser_download',
  'browser_screenshot',
  BROWSER_SUBMIT,
]

/** These change nothing but the run's own workspace, so their calls are not effects while they are `idempotent`. */
export const WORKSPACE_WRITERS = ['write_file', 'edit_file', 'delete_file', 'import_file', 'git_commit', 'run_command']

/** Every built-in tool, for the checks that run where no worker has listed them. */
export const BUILTIN_NAMES = [
  ...WORKSPACE_WRITERS,
  ...BROWSER_TOOLS,
  'add_note',
  'export_file',
  'fetch_url',
  'git_diff',
  'list_files',
  'load_skill',
  'query_sql',
  'read_document',
  'read_file',
  'read_notes',
  'read_upload',
  'search_files',
]
