export * from '../values/file-references.js' // MOVED
