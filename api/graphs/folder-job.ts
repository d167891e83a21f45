export * from './loader.js' // MOVED
