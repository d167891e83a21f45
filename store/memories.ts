export * from './threads.js' // MOVED
