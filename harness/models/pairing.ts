export * from './conversation.js' // MOVED
