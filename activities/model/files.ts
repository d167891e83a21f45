// Reads the files of a conversation for its model. A run gets only its owner's, whatever a reference says.

import { LoadingCache } from '../../core/collections/caches.js'
import type { ModelConfig } from '../../core/contract/model.js'
import type { NamedFile } from '../../core/loop/message.js'
import { asText } from '../../core/values/json.js'
import { head } from '../../core/values/text.js'
import type { Prompt } from '../../harness/context/estimate.js'
import { type Carrier, type Layout, layOutFiles } from '../../harness/context/file-layout.js'
import type { Lack, Source } from '../../harness/context/file-parts.js'
import {
  type OpenedFile,
  type OpenedImage,
  openFile,
  openScans,
  type Unreadable,
  weightOf,
} from '../../harness/context/opened-file.js'
import { providerOf } from '../../harness/models/provider.js'
import { sightOf } from '../../harness/models/sight.js'
import { findFiles, getFile } from '../../store/files.js'
import type { RunHeader } from '../../store/run-transaction.js'
import type { Viewed } from '../../store/transcripts.js'
import { fault } from '../faults.js'
import type { Services } from '../services.js'
import type { FewerImages, ModelFault } from '../types.js'
import { outputAllowance } from './admission.js'

const NAME_LENGTH = 200

/** Each turn sends all files again, and reading one can take seconds. */
const opened = new LoadingCache<OpenedFile>(192_000_000, weightOf)
const scans = new LoadingCache<OpenedImage | Unreadable>(64_000_000, weightOf)

/** Whether the run may read a file is asked anew each time, so one that has been deleted is not sent again. */
export async function sourcesOf(
  { database }: Services,
  run: RunHeader,
  files: NamedFile[],
): Promise<(file: NamedFile) => Source | undefined> {
  const readable = await findFiles(
    database,
    run,
    files.map(({ id }) => id),
  )
  return ({ id, name: given }) => {
    const stored = readable.find((file) => file.id === id)
    if (stored === undefined) return undefined
    const name = head(given ?? stored.name, NAME_LENGTH)
    const key = asText([run.id, id, name, stored.type])
    const open = async (): Promise<OpenedFile> => {
      const content = await getFile(database, run, id)
      return content ? openFile({ ...content, name }) : { kind: 'unreadable', problem: `There is no file ${id}.` }
    }
    return {
      name,
      open: () => opened.get(key, open),
      openScans: (document, count) => scans.get(`${key} ${count}`, () => openScans(document, count)),
    }
  }
}

/** `viewed` is what earlier calls have settled, and `images` what the provider has just made necessary. */
type Viewing = Viewed & { model: ModelConfig; images?: FewerImages }

export async function withFiles(
  services: Services,
  run: RunHeader,
  { prompt, carriers }: { prompt: Prompt; carriers: Carrier[] },
  { model, viewed = { cleared: [], refusedBy: [] }, images }: Viewing,
): Promise<Omit<Layout, 'cleared'> & Viewed> {
  const files = carriers.flatMap((carrier) => carrier.files)
  if (files.length === 0 && !prompt.messages.some((message) => message.role === 'user' && message.images?.length))
    return { messages: prompt.messages, viewed, isPaged: false, mayShrink: false }
  const { id } = providerOf(model)
  const refusedBy = images === 'none' ? [...viewed.refusedBy, id] : viewed.refusedBy
  const isBlind = refusedBy.includes(id) && model.accepts === undefined
  const { cleared, ...layout } = await layOutFiles(prompt, carriers, {
    sight: { ...sightOf(model), ...(isBlind && { images: 'no', pdf: false }) },
    holdsSecret: services.harness.redactor.holdsSecret,
    sourceOf: await sourcesOf(services, run, files),
    window: model.contextWindow,
    reserve: outputAllowance(model),
    cleared: viewed.cleared,
    isTooLong: images === 'clear',
  })
  return { ...layout, viewed: { cleared, refusedBy } }
}

/** Another model may see better or have more room. No model can read a broken file. */
export function faultOfLack({ reason, problem, remedy }: Lack, name: string, { fallback }: ModelConfig): ModelFault {
  if (reason === 'missing' || reason === 'unreadable_file') return fault('denied', problem, 'unreadable_file')
  const message = `The model "${name}" cannot be shown the files of its task. ${problem} ${remedy}`
  return { ...fault('model_failed', message, reason), fallback }
}
