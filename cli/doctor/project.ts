import { SetupError } from '../../config/error.js'
import { resolveConfig } from '../../config/load.js'
import type { Settings } from '../../config/settings.js'
import { messageOf } from '../../core/errors/thrown.js'
import type { Invocation } from '../invocation.js'
import { checkGraphs, inspectProject, type Project } from '../project/check.js'
import { loadProjectConfig } from '../project/config.js'
import { findGraphs } from '../project/graph-files.js'
import { withoutStrayKey } from '../project/stray-key.js'
import { findPrograms } from '../stack/programs.js'
import { type Finding, ok, problem, warning } from './finding.js'
import { checkModels } from './models.js'
import { checkRuns } from './runs.js'

const SANDBOX_REMEDY =
  'If bubblewrap is missing, install it or let belay dev fetch it. Or take the sandbox section out of the config.'

function checkTools({ config, inspection }: Project, { path }: Settings): Finding[] {
  const { catalogue, mcpProblems, policyProblems, sandboxProblem, slowestEffect: slowest } = inspection
  const lacksGit = config.workspaces !== undefined && findPrograms('git', path).length === 0
  return [
    ok('tools', `${config.tools.length} of your own, ${catalogue.tools.length} in all`),
    ...(slowest ? [ok('stop period', `a worker may need ${Math.ceil(slowest.ms / 1000)} s, for ${slowest.tool}`)] : []),
    ...mcpProblems.map(({ server, tool, message, remedy }) =>
      tool === undefined
        ? problem(`mcp ${server}`, message, `Check the command or url of mcp.${server} in the config.`)
        : warning(`mcp ${server}`, message, remedy ?? `Mend ${tool} on that server, or do without it.`),
    ),
    ...policyProblems.map(({ message, remedy }) => warning('policies', message, remedy)),
    ...(sandboxProblem === undefined ? [] : [problem('sandbox', sandboxProblem, SANDBOX_REMEDY)]),
    ...(lacksGit ? [problem('git', 'workspaces need git, which is not on the PATH', 'Install git.')] : []),
  ]
}

async function checkBrowser({ config: { browser } }: Project, settings: Settings): Promise<Finding[]> {
  if (browser === undefined) return []
  const { browserProblem } = await import('../../worker/inspect.js')
  const found = await browserProblem(settings, browser)
  const remedy = 'docs/browser.md says what Chromium needs. Or take the browser section out of the config.'
  return [found === undefined ? ok('browser', 'Chromium starts') : problem('browser', found, remedy)]
}

async function checkGraphFolder(project: Project, cwd: string): Promise<Finding[]> {
  if (project.config.graphs.length === 0) return []
  const graphs = await checkGraphs(findGraphs(project.config.graphs, cwd), project, cwd)
  const invalid = graphs.filter(({ errors }) => errors.length > 0).map(({ file }) => file)
  if (invalid.length === 0) return [ok('graphs', `${graphs.length} valid`)]
  return [problem('graphs', `not valid: ${invalid.join(', ')}`, 'belay validate lists each error with its line.')]
}

export async function checkProject(invocation: Invocation, callModels: boolean): Promise<Finding[]> {
  const { settings } = invocation
  let project: Project
  try {
    const config = await loadProjectConfig(settings)
    if (config === undefined) {
      const none = warning('config', `none in ${settings.cwd}`, 'Create one with belay init.')
      if (!callModels) return [none]
      // The environment may define a model all the same.
      return [none, ...(await checkModels(settings, resolveConfig({}, withoutStrayKey(settings)).models, true))]
    }
    project = await inspectProject(settings, config)
  } catch (error) {
    if (!(error instanceof SetupError)) throw error
    return [problem('config', messageOf(error), 'Correct that. docs/configuration.md lists every field.')]
  }
  return [
    ok('config', project.config.file ?? ''),
    ...(await checkModels(settings, project.config.models, callModels)),
    ...checkTools(project, settings),
    ...(await checkBrowser(project, settings)),
    ...(await checkGraphFolder(project, settings.cwd)),
    ...(await checkRuns(invocation, project)),
  ]
}
