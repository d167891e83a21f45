export * from './approvals.js' // MOVED
