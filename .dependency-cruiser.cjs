const folders = (...names) => `^(${names.join('|')})/`
const packages = (...names) => `(^|/)node_modules/(@types/)?(${names.join('|')})/`
const allow = (from, to) => ({ from: { path: from }, to: { path: to } })
const allowTypes = (from, to) => ({ from: { path: from }, to: { path: to, dependencyTypes: ['type-only'] } })
const onlyIn = (name, owners, ...owned) => ({
  name,
  severity: 'error',
  from: { pathNot: folders(...owners) },
  to: { path: packages(...owned) },
})

// What the workflow bundle may hold. zod, ajv and yaml would cost every cached workflow hundreds of kilobytes.
const bundled = '^core/(engine|effects|computations|loop|rules|expression|values|errors|collections)/'

module.exports = {
  allowedSeverity: 'error',
  allowed: [
    { from: { path: '^([^/]+)/' }, to: { path: '^$1/' } },
    { from: {}, to: { path: 'node_modules/' } },
    { from: { pathNot: folders('core', 'workflows', 'console') }, to: { dependencyTypes: ['core'] } },
    allow(folders('workflows'), bundled),
    allowTypes(folders('workflows'), folders('core', 'activities')),
    allow(folders('harness', 'store', 'config', 'sdk'), folders('core')),
    allow(folders('harness/builtin', 'cli/stack'), '^store/connection/client\\.ts$'),
    allow(folders('activities'), folders('core', 'harness', 'store')),
    allow(folders('api'), folders('core', 'store', 'config')),
    allow(folders('api', 'worker'), '^workflows/messages\\.ts$'),
    allow(folders('worker'), folders('activities', 'harness', 'store', 'config')),
    allowTypes(folders('worker'), folders('core')),
    allow(folders('worker'), folders('core/redaction')),
    allow(folders('console', 'cli'), folders('sdk')),
    allow(folders('cli'), folders('core', 'config')),
    allow(folders('cli'), '^(api/main|worker/(main|inspect))\\.ts$'),
  ],
  forbidden: [
    { name: 'no-cycles', severity: 'error', from: {}, to: { circular: true } },
    { name: 'resolvable', severity: 'error', from: {}, to: { couldNotResolve: true } },
    {
      name: 'light-workflow-bundle',
      severity: 'error',
      from: { path: [bundled, folders('workflows')] },
      to: {
        pathNot: [
          bundled,
          folders('workflows'),
          packages('@marcbachmann/cel-js', 're2js', '@noble/hashes', '@temporalio/(workflow|common)'),
        ],
        dependencyTypesNot: ['type-only'],
      },
    },
    {
      name: 'core-without-temporal',
      severity: 'error',
      from: { path: folders('core') },
      to: { path: packages('@temporalio') },
    },
    onlyIn('sql-in-store', ['store', 'cli/stack', 'harness/builtin'], 'pg'),
    onlyIn('queue-in-one-place', ['store', 'api/work'], 'graphile-worker'),
    onlyIn('openai-in-gateway', ['harness/models'], 'openai', '@ai-sdk'),
    onlyIn('http-in-api', ['api'], 'fastify'),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: {
      exportsFields: ['exports'],
      conditionNames: ['import', 'require', 'node', 'default', 'types'],
    },
  },
}
