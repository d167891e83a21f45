// A process that parses documents for a worker, one at a time.

import { messageOf } from '../../../core/errors/thrown.js'
import { abridge } from '../../../core/values/text.js'
import type { Answer, Format, Job } from '../jobs.js'
import { MAX_CHARACTERS, type ParserLimits } from '../limits.js'
import { UnreadableFile } from '../unreadable.js'
import { startWatchdog } from './watchdog.js'

const FORMATS: Record<Job['kind'], () => Promise<Format>> = {
  pdf: () => import('./pdf.js'),
  word: () => import('./word.js'),
}

async function answerTo({ bytes, page }: Job, format: Format): Promise<Answer> {
  try {
    if (page !== undefined) return { image: await format.render(bytes, page) }
    const pages = await format.read(bytes)
    if (pages.reduce((sum, { text }) => sum + text.length, 0) <= MAX_CHARACTERS) return { pages }
    return { reason: 'too_large', problem: `has more than ${MAX_CHARACTERS} characters. Split it up.` }
  } catch (error) {
    if (error instanceof UnreadableFile) return { reason: error.reason, problem: error.problem }
    return { reason: 'broken', problem: `is broken: ${abridge(messageOf(error), 200)}` }
  }
}

const limits: ParserLimits = JSON.parse(process.argv[2] ?? '')
const startClock = startWatchdog(limits)

process.on('message', async (job: Job) => {
  // A library that cannot be loaded ends the process, since that is no fault of the file.
  const format = await FORMATS[job.kind]().catch((error) => {
    console.error(messageOf(error))
    return process.exit(1)
  })
  const stopClock = startClock()
  const answer = await answerTo(job, format)
  stopClock()
  // What one file has left in memory must not count against the next.
  process.send?.({ answer, spent: process.memoryUsage.rss() > limits.memoryBytes / 2 })
})
// pdf.js leaves promises of a document that has failed or been closed unhandled.
process.on('unhandledRejection', () => {})
