import Module, { register } from 'node:module'
import { extname } from 'node:path'
import { fileURLToPath, pathToFileURL } from 'node:url'
import { tsImport } from 'tsx/esm/api'
import { isJsonObject } from '../core/values/json.js'

const SDK = new URL(`../sdk/index${extname(import.meta.url)}`, import.meta.url).href
// `belay` is always the Belay that is running, so a config may import it from a checkout that was never built, or
// from a folder where it is not installed. That takes an ES module, which a CommonJS project would not make it.
const RESOLVE_HOOK = `
import { readFileSync } from 'node:fs'
export async function resolve(specifier, context, next) {
  const resolved = await next(specifier === 'belay' ? ${JSON.stringify(SDK)} : specifier, context)
  const isConfig = context.parentURL === ${JSON.stringify(import.meta.url)} && resolved.url.startsWith('file:')
  const isModule = isConfig && /\\bexport\\s+(default|const|[{])/.test(readFileSync(new URL(resolved.url), 'utf8'))
  return isModule ? { ...resolved, format: 'module' } : resolved
}`
let hooked = false

/** In a CommonJS project the files that a config imports are required, and Node 20 has no public hook for that. */
function hookRequire(): void {
  const resolve: (request: string, ...rest: unknown[]) => string = Reflect.get(Module, '_resolveFilename').bind(Module)
  const resolveBelay: typeof resolve = (request, ...rest) =>
    resolve(request === 'belay' ? fileURLToPath(SDK) : request, ...rest)
  Reflect.set(Module, '_resolveFilename', resolveBelay)
}

/** Runs a TypeScript or JavaScript file, and gives its exports. */
export async function importModule(file: string): Promise<Record<string, unknown>> {
  if (!hooked) {
    register(`data:text/javascript,${encodeURIComponent(RESOLVE_HOOK)}`)
    hookRequire()
  }
  hooked = true
  const exported: Record<string, unknown> = await tsImport(pathToFileURL(file).href, import.meta.url)
  // Exports that were compiled to CommonJS arrive wrapped once more.
  return isJsonObject(exported.default) && exported.default.__esModule ? exported.default : exported
}

export async function importConfig(file: string): Promise<unknown> {
  return (await importModule(file)).default
}
