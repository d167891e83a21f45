import { loadConfig } from '../../config/load.js'
import { aborted, shutdownSignal } from '../shutdown.js'
import { readStandaloneSettings } from '../standalone.js'

export async function api(): Promise<void> {
  const settings = readStandaloneSettings('api')
  const { startApi } = await import('../../api/main.js')
  const server = await startApi(settings, await loadConfig(settings))
  const signal = shutdownSignal()
  console.log(`Belay API listening on ${server.url}`)
  await aborted(signal)
  await server.stop()
}
