export * from './session.js' // MOVED
