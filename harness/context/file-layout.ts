// Shares the room of a request among the files of a conversation. A message's files depend on nothing that comes after
// its turn, so each request begins with the one before until old images are cleared away, which happens to all at once.

import { isMedia, type Message, type NamedFile, type Part } from '../../core/loop/message.js'
import { mediaIn, partsIn } from '../models/media.js'
import { estimateTokens, messageTokens, type Prompt } from './estimate.js'
import {
  type Allowance,
  cannotSee,
  fitsIn,
  type Lack,
  lacking,
  note,
  type Room,
  roomAfter,
  type Shown,
  type Source,
  showFile,
  type Viewer,
} from './file-parts.js'
import { fileHandle } from './handles.js'
import { fileLimit, READ_RESULT } from './long-results.js'

/** As base64. Gemini and Bedrock take requests of up to 20 MB, and other providers more. */
const MOST_BYTES = 18_000_000
const MOST_RESULTS_WITH_IMAGES = 16
export const MOST_FILES_OF_RESULT = 20

/** A message with the files that it carries. `id` is that of its line in the transcript. */
export type Carrier = { id: string; message: Message; files: NamedFile[]; isTask: boolean }

interface LayoutOptions extends Viewer {
  /** Undefined if the run has no such file. */
  sourceOf(file: NamedFile): Source | undefined
  window: number | undefined
  /** Tokens kept free for the reply. */
  reserve: number
  /** The lines whose images have been cleared away in earlier turns. */
  cleared: string[]
  /** The provider has refused the request as too long, so whatever can be cleared away is. */
  isTooLong: boolean
}

export interface Layout {
  messages: Message[]
  cleared: string[]
  /** Why the files of the latest task are not all there. */
  lack?: Lack
  /** Whether `read_result` has more of some file. */
  isPaged: boolean
  /** Whether clearing could make it shorter still. */
  mayShrink: boolean
}

type Placed = Carrier & Omit<Shown, 'parts'>

async function showAll(
  files: NamedFile[],
  options: LayoutOptions,
  { room, form }: Allowance,
  pagingOf?: (index: number) => Allowance['paging'],
): Promise<Shown> {
  const all: Shown = { parts: [] }
  for (const [index, file] of files.entries()) {
    const source = options.sourceOf(file)
    const allowance = { room: roomAfter(room, all.parts), form, paging: pagingOf?.(index) }
    const { parts, lack, isPaged } = source
      ? await showFile(source, options, allowance)
      : lacking({ reason: 'missing', problem: `There is no file ${file.id}.` })
    all.parts.push(...parts)
    all.lack ??= lack
    all.isPaged ||= isPaged
  }
  return all
}

/** A task's files are shown whole. Its PDFs go as they are only if that leaves half of the room for the work. */
async function placeTask(task: Carrier, options: LayoutOptions, { room, form }: Allowance): Promise<Placed> {
  const { content } = task.message
  const images = task.message.role === 'user' ? (task.message.images ?? []) : []
  const isBlind = images.length > 0 && options.sight.images === 'no'
  const instead: Shown | undefined = isBlind
    ? lacking(cannotSee('The message came with images', 'no'))
    : images.length > 0 && form === 'text'
      ? { parts: [note('The images of this message are no longer shown, to save room.')] }
      : undefined
  const base: Message = instead ? { role: 'user', content, files: task.files } : task.message
  const left = roomAfter(room, [{ type: 'text', text: content }, ...partsIn(base)])
  let shown = await showAll(task.files, options, { room: left, form })
  const isCramped = shown.lack !== undefined || !fitsIn({ ...left, tokens: left.tokens / 2 }, shown.parts)
  if (isCramped && shown.parts.some(isPdf)) shown = await showAll(task.files, options, { room: left, form: 'plain' })
  const message = { ...base, parts: [...(instead?.parts ?? []), ...shown.parts] }
  return { ...task, message, lack: instead?.lack ?? shown.lack }
}

async function placeResult(
  result: Carrier,
  options: LayoutOptions,
  allowance: Allowance,
  limit: number,
): Promise<Placed> {
  const { message, files } = result
  if (message.role !== 'tool' || files.length === 0) return result
  const pagingOf = (index: number): Allowance['paging'] => ({ handle: fileHandle(message.callId, index), limit })
  const { parts, isPaged } = await showAll(files.slice(0, MOST_FILES_OF_RESULT), options, allowance, pagingOf)
  if (files.length > MOST_FILES_OF_RESULT)
    parts.push(note(`Only the first ${MOST_FILES_OF_RESULT} files of this result are shown.`))
  return { ...result, message: { ...message, parts }, isPaged }
}

/** The results of the turn whose first one is at `start`. */
function resultsFrom(carriers: Carrier[], start: number): Carrier[] {
  const end = carriers.findIndex(({ message }, index) => index > start && message.role !== 'tool')
  return carriers.slice(start, end < 0 ? undefined : end)
}

async function place(
  carriers: Carrier[],
  options: LayoutOptions,
  room: Room,
  formOf: (index: number) => Allowance['form'],
) {
  const placed: Placed[] = []
  let besideTask = room
  for (let next = carriers[0]; next !== undefined; next = carriers[placed.length]) {
    if (next.isTask) {
      const task = await placeTask(next, options, { room, form: formOf(placed.length) })
      besideTask = roomAfter(room, [{ type: 'text', text: task.message.content }, ...partsIn(task.message)])
      placed.push(task)
    } else if (next.message.role === 'tool') {
      const results = resultsFrom(carriers, placed.length)
      const count = results.reduce((sum, { files }) => sum + Math.min(files.length, MOST_FILES_OF_RESULT), 0)
      const texts = count === 0 ? 0 : results.reduce((sum, { message }) => sum + messageTokens(message), 0)
      let left = { ...besideTask, tokens: Math.min(besideTask.tokens - texts, (options.window ?? Infinity) / 2) }
      for (const result of results) {
        const allowance = { room: left, form: formOf(placed.length) }
        const done = await placeResult(result, options, allowance, fileLimit(options.window, count))
        left = roomAfter(left, partsIn(done.message))
        placed.push(done)
      }
    } else placed.push(next)
  }
  return placed
}

function isPdf(part: Part): boolean {
  return isMedia(part) && part.type === 'pdf'
}

/** `prompt` has no files in it yet, and `carriers` match its messages. */
export async function layOutFiles(prompt: Prompt, carriers: Carrier[], options: LayoutOptions): Promise<Layout> {
  const fixed = estimateTokens({ ...prompt, messages: [], tools: [...prompt.tools, READ_RESULT] })
  const tokens = (options.window ?? Infinity) - options.reserve - fixed
  const room = { images: options.sight.maxImages, bytes: MOST_BYTES, tokens }
  const task = carriers.findLastIndex(({ isTask }) => isTask)
  const lastReply = carriers.findLastIndex(({ message }) => message.role === 'assistant')
  // The task and the newest results never lose their images. When they are cleared, only their PDFs turn into text.
  const isCurrent = (index: number): boolean => index === task || index > lastReply
  const cleared = new Set(options.cleared)
  const formOf = (index: number): Allowance['form'] =>
    !cleared.has(carriers[index]?.id ?? '') ? 'full' : isCurrent(index) ? 'plain' : 'text'
  let placed = await place(carriers, options, room, formOf)

  const clearable = (): Placed[] =>
    placed.filter(({ message }, index) => mediaIn(message).some((media) => !isCurrent(index) || isPdf(media)))
  const old = (): Placed[] => clearable().filter((each) => !isCurrent(placed.indexOf(each)))
  const isCrowded = (): boolean =>
    !fitsIn(
      { ...room, tokens: Infinity },
      placed.flatMap(({ message }) => mediaIn(message)),
    ) ||
    (tokens < Infinity && placed.reduce((sum, { message }) => sum + messageTokens(message), 0) > tokens)
  async function clear(lines: Placed[], isDue: () => boolean): Promise<void> {
    if (lines.length === 0 || !isDue()) return
    for (const { id } of lines) cleared.add(id)
    placed = await place(carriers, options, room, formOf)
  }
  const oldResults = old().filter(({ isTask }) => !isTask)
  await clear(oldResults, () => oldResults.length >= MOST_RESULTS_WITH_IMAGES || isCrowded())
  await clear(old(), isCrowded)
  await clear(clearable(), () => options.isTooLong)

  return {
    messages: placed.map(({ message }) => message),
    cleared: carriers.flatMap(({ id }) => (cleared.has(id) ? [id] : [])),
    lack: placed[task]?.lack,
    isPaged: placed.some(({ isPaged }) => isPaged),
    mayShrink: clearable().length > 0,
  }
}
