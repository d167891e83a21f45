// For an API that only answers searches. Each key is its own name.

export default {
  keys: [
    { name: 'operator', key: 'operator', roles: ['read'] },
    ...['large', 'small'].map((tenant) => ({ name: tenant, key: tenant, roles: ['read'], tenant })),
  ],
}
