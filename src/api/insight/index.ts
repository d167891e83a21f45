import type { ApiContext, App } from '../context.js'
import type { Job } from '../jobs/job.js'

export function insightRoutes(_app: App, _context: ApiContext): void {}

export function insightJobs(_context: ApiContext): Job[] {
  return []
}
