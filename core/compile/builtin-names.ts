// The built-in tools by name, for the checks that run where no worker has listed them.

import { BROWSER_TOOLS } from '../loop/browser-tools.js'

/** These change nothing but the run's own workspace, so their calls are not effects while they are `idempotent`. */
export const WORKSPACE_WRITERS = ['write_file', 'edit_file', 'delete_file', 'import_file', 'git_commit', 'run_command']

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
