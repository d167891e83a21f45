import { Upload } from 'lucide-react'
import { type ReactNode, useEffect, useRef, useState } from 'react'
import { isFileReference } from '../../../sdk/values.js'
import { messageOf } from '../../format.js'
import { useSession } from '../../session.js'
import type { FileReference } from '../../types.js'
import { TextButton } from '../controls.js'
import { FilesOfApproval, FileView } from '../file.js'
import { Field } from '../form.js'
import { type PartProps, useNote } from './context.js'
import type { Picked } from './draft.js'

type Transfer = { name: string; failure?: string }

/** The browser's own control is hidden and kept empty, since it cannot show a file that was there before. */
export function FileInput({ draft, label, change }: PartProps<Picked>): ReactNode {
  const { client } = useSession()
  const note = useNote(draft)
  const [transfer, setTransfer] = useState<Transfer>()
  const [uploaded, setUploaded] = useState<string>()
  const input = useRef<HTMLInputElement>(null)
  const upload = useRef<AbortController>(undefined)
  useEffect(() => () => upload.current?.abort(), [])
  const set = (value: FileReference | undefined): void => change((before) => ({ ...before, value }))
  const clear = (): void => {
    upload.current?.abort()
    setTransfer(undefined)
    set(undefined)
  }
  const choose = async (file: File): Promise<void> => {
    clear()
    upload.current = new AbortController()
    const { signal } = upload.current
    setTransfer({ name: file.name })
    try {
      const reference = await client.uploadFile(file, { signal })
      if (signal.aborted) return
      set(reference)
      setUploaded(reference.id)
      setTransfer(undefined)
    } catch (error) {
      if (!signal.aborted) setTransfer({ name: file.name, failure: messageOf(error) })
    }
  }
  const file = isFileReference(draft.value) ? draft.value : undefined
  const failure = transfer?.failure && `${transfer.name} was not uploaded. ${transfer.failure}`
  const view = file && <FileView file={file} />
  return (
    <Field
      label={label}
      {...note}
      problem={transfer ? (failure ?? 'Wait until the file has been uploaded.') : note.problem}
      error={failure ?? note.error}
    >
      {(control) => (
        <>
          {/* No approval shows a new upload yet, so it is read as the person's own. */}
          {file?.id === uploaded ? <FilesOfApproval value={undefined}>{view}</FilesOfApproval> : view}
          <div className="row">
            <span className="button chooser">
              <Upload size={15} /> {file ? 'Choose another' : 'Choose a file'}
              <input
                {...control}
                ref={input}
                type="file"
                title=""
                onChange={({ target }) => {
                  const [chosen] = target.files ?? []
                  if (chosen) void choose(chosen)
                  target.value = ''
                }}
              />
            </span>
            <span className="muted small" role="status">
              {transfer && !failure && `Uploading ${transfer.name}…`}
            </span>
            {(file ?? transfer) && (
              <TextButton
                onClick={() => {
                  clear()
                  input.current?.focus()
                }}
              >
                Remove the file
              </TextButton>
            )}
          </div>
        </>
      )}
    </Field>
  )
}
