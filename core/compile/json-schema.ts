export * from './format.js' // MOVED
