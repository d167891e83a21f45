import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { workflowBundle } from '../worker/bundle.js'

const INTERCEPTORS = fileURLToPath(new URL(`clock/workflow-clock${extname(import.meta.url)}`, import.meta.url))
const SOURCE_MAP = '//# sourceMappingURL=data:application/json;charset=utf-8;base64,'
const EMPTY_MAP = btoa(JSON.stringify({ version: 3, file: 'workflows.js', sources: [], names: [], mappings: '' }))

let bundle: Promise<{ code: string }> | undefined

/** The workflow code with a movable clock. Its source map is emptied, as each test's worker would parse it anew. */
export function testBundle(cache: string): Promise<{ code: string }> {
  bundle ??= workflowBundle(cache, INTERCEPTORS).then(({ code }) => {
    const at = code.lastIndexOf(SOURCE_MAP)
    return { code: at < 0 ? code : code.slice(0, at) + SOURCE_MAP + EMPTY_MAP }
  })
  return bundle
}
