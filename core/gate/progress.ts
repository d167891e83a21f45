export * from './viewer.js' // MOVED
