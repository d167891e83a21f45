export * from './thrown.js' // MOVED
