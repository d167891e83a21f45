export * from './caches.js' // MOVED
