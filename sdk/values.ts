// The console's forms read what is typed by the same rules as the API.

export { digest } from '../core/values/digest.js'
export {
  formatSize,
  isFileReference,
  referencesIn,
} from '../core/values/file-references.js'
export { exactNumber, isDecimal, isMultipleOf } from '../core/values/numbers.js'
export { formatPath, type Path } from '../core/values/path.js'
export { readJson } from '../core/values/read-json.js'
export { ValueError } from '../core/values/value-error.js'
