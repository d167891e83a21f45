import type { ReactNode } from 'react'
import { describeRevision, whereKept } from '../../sdk/wording.js'
import { shortVersion } from '../format.js'
import { href } from '../router.js'
import type { GraphFile } from '../types.js'
import { Notice } from '../ui/states.js'
import { type GraphProps, RestoreButton, UnarchiveButton } from './graph-actions.js'

function FileNotice({ graph: { name, live }, file }: GraphProps & { file: GraphFile }): ReactNode {
  const original = file.via === 'typescript' ? 'code' : 'file'
  if (file.state === 'live') {
    return (
      <Notice tone="info" title={`This graph is ${whereKept(file)}`}>
        Saving here does not change the {original}. Your edit then stays live, and later changes to the {original} wait
        until someone chooses between the two.
      </Notice>
    )
  }
  const title =
    file.state === 'conflict'
      ? `Its ${original} has changed, and that change is not live`
      : `The live version differs from its ${original}`
  return (
    <Notice tone="warning" title={title}>
      This graph is {whereKept(file)}, and the live text was {describeRevision(live)}. Make the {original} match it, or
      use the {original}. <a href={href(['graphs', name], { tab: 'versions', revision: 'file' })}>See the difference</a>
    </Notice>
  )
}

/** Says whatever keeps the text on the page from being simply what runs. */
export function GraphNotice({ editing, ...props }: GraphProps & { editing: boolean }): ReactNode {
  const { name, version, archived, live, file } = props.graph
  if (archived) {
    return (
      <Notice tone="warning" title="This graph is archived" action={<UnarchiveButton {...props} />}>
        It takes no new runs.
      </Notice>
    )
  }
  if (!editing) return null
  if (version === live.version) return file && <FileNotice {...props} file={file} />
  const what = `version ${shortVersion(version)}`
  return (
    <Notice
      tone="warning"
      title={`This is ${what}, which is not live`}
      action={<RestoreButton {...props} from={version} what={what} />}
    >
      New runs get <a href={href(['graphs', name])}>version {shortVersion(live.version)}</a>.
    </Notice>
  )
}
