import { referencesIn } from '../../sdk/values.js'
import type { Approval, FileReference } from '../types.js'

type Origin = NonNullable<Approval['origins']>['values'][number]

/** A file stands under its name, once, and not as its hash, name and size. A part with another source keeps its line. */
export function withFilesNamed(values: Origin[], args: Approval['args']): Origin[] {
  const files = referencesIn(args)
  const fileOf = ({ path, value }: Origin): FileReference | undefined =>
    files.find(({ id }) => path.endsWith('.id') && id === value)
  const holder = (path: string): string => path.replace(/\.(id|name|type|size)$/, '')
  return values.flatMap((origin) => {
    const whole = values.find((each) => fileOf(each) && holder(each.path) === holder(origin.path))
    if (whole !== origin) return whole?.from === origin.from ? [] : [origin]
    return [
      { ...origin, path: holder(origin.path), value: fileOf(origin)?.name ?? '', at: origin.at && holder(origin.at) },
    ]
  })
}
