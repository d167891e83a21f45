export * from './run-state.js' // MOVED
