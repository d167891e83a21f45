import { defineConfig } from 'belay'
import example from '../../examples/weekly-report/belay.config.js'

function secret(variable: string): string {
  const value = process.env[variable]
  if (!value) throw new Error(`Set ${variable} in .env: echo ${variable}=$(openssl rand -hex 24) >> .env`)
  return value
}

export default defineConfig({
  keys: [
    { name: 'admin', key: secret('BELAY_ADMIN_KEY'), roles: ['submit', 'approve', 'read', 'admin'] },
    { name: 'temporal-ui', key: secret('BELAY_CODEC_KEY'), roles: ['codec'] },
  ],
  // Put your own tools here, and name a folder of graphs in `graphs`.
  tools: example.tools,
})
