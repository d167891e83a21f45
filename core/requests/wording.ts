// The words for a model call that the CLI and the console share.

import type { ModelCall, ModelCallPurpose } from '../contract/model-call.js'

export const PURPOSE_NAMES: Record<ModelCallPurpose, string> = {
  turn: 'Turn',
  compaction: 'Summary',
  reflection: 'Reflection',
  judge: 'Judge',
  opinion: 'Second opinion',
}

const SOURCES = {
  languageModel:
    'This is what Belay handed to the languageModel. That makes the HTTP request itself, which Belay does not see.',
  recording: 'Nothing was sent: a recording answered. What is shown comes from the transcript, with real values.',
  unsent: 'Nothing was sent: the call failed before that.',
  earlier_release:
    'An earlier release made this call, and kept no request. What is shown comes from the transcript, with real values.',
}

/** Undefined if the request is shown as it went over the wire. */
export function describeRecord({ source, status }: ModelCall): string | undefined {
  if (source === null && status === 'running') return 'Its request is stored when it ends.'
  if (source === null) return 'Its worker died before the request and the reply were stored.'
  return source === 'wire' ? undefined : SOURCES[source]
}

const messages = (count: number, kind = ''): string => `${count} ${kind}message${count === 1 ? '' : 's'}`
const listed = (label: string, names: string[]): string | false => names.length > 0 && `${label}: ${names.join(', ')}`

/** One phrase for each way in which the request differs from the one before. */
export function describeChanges({ model, changes }: ModelCall): string[] {
  if (changes === null) return []
  const { since, added, rewritten, removed, summarised, edited, droppedFiles, instructions, tools, settings } = changes
  const gone = removed - rewritten.length
  const edits = listed(
    'arguments edited by a person',
    edited.map(({ tool }) => tool),
  )
  const news = [added.length > 0 && messages(added.length, 'new '), edits]
  if (since === null) return news.filter((phrase) => phrase !== false)
  const phrases = [
    ...news,
    since.model !== model && `${model} in place of ${since.model}`,
    summarised && 'a summary in place of older messages',
    !summarised && rewritten.length > 0 && `${messages(rewritten.length, 'earlier ')} rewritten`,
    !summarised && gone > 0 && `${messages(gone, 'earlier ')} left out`,
    listed(
      'files left out',
      droppedFiles.map(({ name }) => name),
    ),
    instructions !== undefined && 'other instructions',
    listed('tools added', tools.added),
    listed('tools removed', tools.removed),
    listed('tools changed', tools.changed),
    listed('other settings', settings),
  ].filter((phrase) => phrase !== false)
  return phrases.length === 0 ? ['the same request again'] : phrases
}
