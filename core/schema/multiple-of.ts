export * from '../values/numbers.js' // MOVED
