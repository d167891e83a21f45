export * from './text.js' // MOVED
