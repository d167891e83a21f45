export * from './ruling.js' // MOVED
