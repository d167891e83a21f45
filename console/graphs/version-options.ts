import { shortVersion } from '../format.js'
import type { Graph } from '../types.js'

/** A graph's versions for a menu, with the live one marked. */
export function versionOptions({ versions, live }: Graph): [version: string, text: string][] {
  return versions.map(({ version, createdAt }) => [
    version,
    `${shortVersion(version)} · ${version === live.version ? 'live' : new Date(createdAt).toLocaleDateString()}`,
  ])
}
