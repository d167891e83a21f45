// The console's visual editor reads a graph's text by the same rules as the compiler.
export { readSource } from '../core/compile/source.js'
export { nameOf } from '../core/compile/yaml-json.js'
export { CLOSE, findClose, OPEN } from '../core/expression/braces.js'
export { ASK_USER, GRAPH_PREFIX } from '../core/loop/names.js'
export { own } from '../core/values/json.js'
export { formatPath, type Path } from '../core/values/path.js'
