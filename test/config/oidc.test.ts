import { expect, test } from 'vitest'
import { principalOfProfile, profileOf } from '../../api/sign-in/claims.js'
import { resolveConfig } from '../../config/load.js'
import { readSettings } from '../../config/settings.js'
import { principalNow, principalOfPerson } from '../../core/people/principal.js'

const OIDC = { issuer: 'https://id.example.com', clientId: 'belay', clientSecret: 's', claims: { roles: 'groups' } }
const TENANTS = { claims: { roles: 'groups', tenant: 'org' } }
const keys = [{ name: 'app', key: 'app-secret', roles: ['submit', 'delegate'] }]
const configWith = (oidc, more) => resolveConfig({ keys, oidc: { ...OIDC, ...oidc }, ...more }, readSettings({}))

function personWith(oidc, idToken) {
  const config = configWith(oidc)
  return principalOfProfile(config, config.oidc, 'clerk', profileOf(config.oidc.claims, { idToken }))
}

test.each([
  [{ issuer: 'http://id.example.com' }, {}, 'must start with https://'],
  [{ issuer: 'http://127.0.0.1.example.com' }, {}, 'must start with https://'],
  [{ issuer: 'https://id.example.com/.well-known/openid-configuration' }, {}, 'must be the issuer itself'],
  [{ clientSecret: undefined }, {}, 'clientSecret: is required'],
  [{ roleMap: { staff: ['delegate'] } }, {}, 'not a role that a person can have'],
  [{ operators: ['staff'] }, {}, 'needs claims.tenant'],
  [{ params: { redirect_uri: 'https://example.com' } }, {}, 'not for the config to set'],
  [{}, { keys: [{ name: 'oidc', key: 'k', roles: ['read'] }] }, 'stands for people who sign in'],
  [{}, { api: { trustProxy: true } }, "list of the proxies' addresses"],
  [{}, { api: { trustProxy: ['0.0.0.0/0'] } }, 'choose their own address'],
])('%j with %j is refused', (oidc, more, message) => {
  expect(() => configWith(oidc, more)).toThrow(message)
})

test.each([
  ['groups', { groups: 'read' }, ['read']],
  ['groups', { groups: 'not admin' }, ['not admin']],
  ['groups', { groups: ['read', 7, null, 'delegate', 'codec', 'user:boss', 'app', 'temporal'] }, ['read']],
  ['realm_access.roles', { realm_access: { roles: ['read'] } }, ['read']],
  ['https://example.com/roles', { 'https://example.com/roles': ['read'] }, ['read']],
  ['https://example.com/app.roles', { 'https://example.com/app': { roles: ['read'] } }, ['read']],
  ['constructor.name', {}, []],
])('the claim %s of %j gives the roles %j', (roles, claims, expected) => {
  expect(personWith({ claims: { roles } }, claims).roles).toEqual(expected)
})

test('with a map, only its groups give roles', () => {
  const roleMap = { treasury: ['approve', 'finance'] }
  expect(personWith({ roleMap }, { groups: ['treasury', 'admin', 'constructor'] }).roles).toEqual(roleMap.treasury)
})

test("only the config makes someone without a tenant one of the operator's people", () => {
  const oidc = { ...TENANTS, operators: ['staff'] }
  for (const org of [undefined, null, '', [], ' ', 7, ['a', 'b'], { id: 'a' }, 'x'.repeat(201)]) {
    expect(() => personWith(TENANTS, { org, groups: ['admin'] })).toThrow('has no tenant')
    expect(() => personWith(oidc, { org, groups: ['admin'] })).toThrow('has no tenant')
  }
  expect(personWith(oidc, { groups: ['staff'] }).tenant).toBeUndefined()
  expect(personWith(oidc, { groups: ['staff'], org: ['acme'] }).tenant).toBe('acme')
  expect(() => personWith(oidc, { groups: ['staff'], org: ['a', 'b'] })).toThrow('not one string')
})

test("an application's user does not answer to a word that may be a role", () => {
  const names = (oidc, through, user) => principalOfPerson(configWith(oidc), through, { user, roles: [] }).names
  const mapped = { roleMap: { treasury: ['finance'] } }
  expect(names(mapped, 'app', 'finance')).toEqual(['user:finance'])
  expect(names(mapped, 'app', 'clerk')).toEqual(['user:clerk', 'clerk'])
  expect(names({}, 'app', 'clerk')).toEqual(['user:clerk'])
  expect(names({}, 'oidc', 'clerk')).toEqual(['user:clerk', 'clerk'])
})

test('a stored caller who had signed in cannot approve, and does not outlast the config that let them in', () => {
  const caller = { name: 'oidc', user: 'clerk', roles: ['submit', 'approve', 'admin'] }
  expect(principalNow(configWith({}), caller)).toMatchObject({ user: 'clerk', roles: ['submit', 'admin'] })
  expect(principalNow(configWith({ roleMap: { staff: ['submit'] } }), caller).roles).toEqual(['submit'])
  expect(principalNow(configWith(TENANTS), { ...caller, tenant: 'acme' }).tenant).toBe('acme')
  expect(principalNow(configWith(TENANTS), caller)).toBeUndefined()
  expect(principalNow({ ...configWith({}), oidc: undefined }, caller)).toBeUndefined()
  expect(principalNow(configWith({}, { keys: [] }), { name: 'local', roles: ['admin'] })).toBeUndefined()
})
