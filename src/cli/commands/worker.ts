import { loadConfig } from '../../config/load.js'
import { aborted, shutdownSignal } from '../shutdown.js'
import { readStandaloneSettings } from '../standalone.js'

export async function worker(): Promise<void> {
  const settings = readStandaloneSettings('worker')
  const { startWorker } = await import('../../worker/main.js')
  const running = await startWorker(settings, await loadConfig(settings))
  const signal = shutdownSignal()
  console.log('Belay worker ready')
  await Promise.race([aborted(signal), running.done])
  await running.stop()
}
