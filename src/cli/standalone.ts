import { SetupError } from '../config/error.js'
import { readSettings, type Settings } from '../config/settings.js'

/** The settings of a command that starts no servers of its own. */
export function readStandaloneSettings(command: string): Settings {
  const settings = readSettings()
  if (settings.databaseUrl !== undefined) return settings
  throw new SetupError(
    `belay ${command} needs DATABASE_URL, such as postgres://user:password@localhost:5432/belay. ` +
      'To run everything on this machine instead, use belay dev (npm start).',
  )
}
