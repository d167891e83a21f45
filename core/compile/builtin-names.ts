export * from '../loop/names.js' // MOVED
