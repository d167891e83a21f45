import type { HarnessConfig } from '../../core/contract/harness.js'
import type { Browser } from '../browser/browser.js'
import { browserTools } from '../browser/tools.js'
import type { Sandbox } from '../sandbox/sandbox.js'
import type { ResolveHost } from './checked-http.js'
import { commandTool } from './command-tool.js'
import { documentTool } from './document-tool.js'
import { fetchTool } from './fetch-tool.js'
import { fileTools } from './file-tools.js'
import { gitTools } from './git-tools.js'
import { noteTools } from './note-tools.js'
import { searchTools } from './search-tools.js'
import { type Skill, skillTool } from './skills.js'
import { sqlTool } from './sql-tool.js'
import type { BuiltinTool } from './tool.js'
import { uploadTools } from './upload-tools.js'

interface BuiltinDependencies {
  /** Made from the config's `sandbox` section, if it has one. */
  sandbox?: Sandbox | undefined
  /** Made from the config's `browser` section, if it has one. */
  browser?: Browser | undefined
  /** From `loadSkills`. */
  skills?: Skill[]
  /** The redactor's. */
  holdsSecret(text: string): boolean
  /** Default: the system's resolver. */
  resolveHost?: ResolveHost
}

export function builtinTools(config: HarnessConfig, dependencies: BuiltinDependencies): BuiltinTool[] {
  const { sandbox, browser, skills = [], holdsSecret, resolveHost } = dependencies
  return [
    ...fileTools,
    ...searchTools,
    ...uploadTools,
    documentTool(holdsSecret),
    ...noteTools,
    ...(config.workspaces?.repos?.length ? gitTools : []),
    ...(sandbox ? [commandTool(sandbox)] : []),
    ...(config.fetch ? [fetchTool(config.fetch, resolveHost)] : []),
    ...(browser ? browserTools(browser) : []),
    ...(config.sql && Object.keys(config.sql).length > 0 ? [sqlTool(config.sql)] : []),
    ...(skills.length > 0 ? [skillTool(skills)] : []),
  ]
}
