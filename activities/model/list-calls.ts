import type { Json } from '../../core/values/json.js'
import { editsIn, readOwnTranscript, resultText, resultValue } from '../../store/transcripts.js'
import { enter } from '../enter.js'
import type { Services } from '../services.js'
import type { Envelope } from '../types.js'

export function listCalls(services: Services, envelope: Envelope, head: string): Promise<{ value: Json }> {
  return enter(services, envelope, async ({ sql }) => {
    const lines = await readOwnTranscript(sql, head)
    const results = new Map(
      lines.flatMap((line) => (line.entry.role === 'tool' ? [[line.entry.callId, line] as const] : [])),
    )
    const edits = editsIn(lines)
    const calls = lines.flatMap(({ entry }) => (entry.role === 'assistant' ? entry.calls : []))
    const value = calls.map(({ id, name, args }) => {
      const line = results.get(id)
      const failed = line?.entry.role !== 'tool' || line.entry.failed === true
      const result = line === undefined || failed ? null : resultValue(line)
      return {
        tool: name,
        args: edits.get(id) ?? args,
        result,
        error: failed ? (line === undefined ? 'It has no result.' : resultText(line)) : null,
      }
    })
    return { value }
  })
}
