export * from './names.js' // MOVED
