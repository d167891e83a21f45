import { Download, FileIcon } from 'lucide-react'
import { createContext, type ReactNode, useContext, useState } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { formatSize } from '../../sdk/values.js'
import { useAction } from '../data.js'
import { useSession } from '../session.js'
import type { FileReference } from '../types.js'
import { Button, IconButton } from './controls.js'
import { Dialog } from './dialog.js'
import { ErrorNotice } from './states.js'
import { Revealed } from './text.js'

/** SVG is not among them, as it can hold scripts. */
const PICTURES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp']

/** Within it, files are read through the approval of this id. That is open to whoever may read the approval. */
export const FilesOfApproval = createContext<string | undefined>(undefined)

function save(content: Blob, name: string): void {
  // Without its own type, a browser cannot be led to show it as a page of this origin.
  const url = URL.createObjectURL(new Blob([content], { type: 'application/octet-stream' }))
  Object.assign(document.createElement('a'), { href: url, download: name }).click()
  setTimeout(() => URL.revokeObjectURL(url), 60_000)
}

/** Its frame has a fixed height, so that no button moves when the picture arrives. */
function Picture({ url, name, onError }: { url: string; name: string; onError(): void }): ReactNode {
  const [size, setSize] = useState<'small' | 'fitted' | 'actual'>('small')
  return (
    <>
      <button type="button" className="picture" aria-label={`Enlarge ${name}`} onClick={() => setSize('fitted')}>
        <img src={url} alt={name} loading="lazy" onError={onError} />
      </button>
      {size !== 'small' && (
        <Dialog title={name} onClose={() => setSize('small')}>
          <div className="stack tight">
            <div>
              <Button onClick={() => setSize(size === 'fitted' ? 'actual' : 'fitted')}>
                {size === 'fitted' ? 'Actual size' : 'Fit to the window'}
              </Button>
            </div>
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard has to be able to scroll it. */}
            <section className="enlarged" data-size={size} aria-label="Picture" tabIndex={0}>
              <img src={url} alt={name} />
            </section>
          </div>
        </Dialog>
      )}
    </>
  )
}

/** With `pictureOf`, it is a picture that was made of a file for a model, and that this run stores. */
type ShownFile = FileReference & { pictureOf?: string }

function pathOf({ id, pictureOf }: ShownFile, approval: string | undefined): string {
  if (pictureOf !== undefined) return v1('runs', pictureOf, 'pictures', id)
  return approval === undefined ? v1('files', id) : v1('approvals', approval, 'files', id)
}

/** A picture is shown, and can be enlarged. Any other file can only be saved. */
export function FileView({ file }: { file: ShownFile }): ReactNode {
  const { http } = useSession()
  const path = pathOf(file, useContext(FilesOfApproval))
  const [broken, setBroken] = useState<string>()
  const action = useAction()
  const download = async (): Promise<void> => save(await http.read({ path }, (reply) => reply.blob()), file.name)
  return (
    <div className="file">
      {PICTURES.includes(file.type) && broken !== path && (
        <Picture url={http.url + path} name={file.name} onError={() => setBroken(path)} />
      )}
      <div className="row unwrapped">
        <FileIcon size={15} className="muted" />
        <span className="grow">
          <Revealed text={file.name} /> <span className="muted small">{formatSize(file.size)}</span>
          {broken === path && <span className="bad small"> The picture could not be shown.</span>}
        </span>
        <IconButton icon={Download} label={`Download ${file.name}`} onClick={() => action.run(download)} />
      </div>
      <ErrorNotice error={action.error} />
    </div>
  )
}
