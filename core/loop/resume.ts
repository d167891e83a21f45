export * from './decide.js' // MOVED
