import { Play } from 'lucide-react'
import { type ReactNode, useEffect, useState } from 'react'
import { stringify } from 'yaml'
import { v1 } from '../../sdk/request-parts.js'
import { useGet } from '../data.js'
import { go, href, type Query } from '../router.js'
import { useSession } from '../session.js'
import { Stats } from '../stats/stats.js'
import type { Drawing, Graph } from '../types.js'
import { Button, Select, Tabs } from '../ui/controls.js'
import { Dialog } from '../ui/dialog.js'
import { PageHeader } from '../ui/layout.js'
import { ScriptedBadge } from '../ui/scripted.js'
import { Loaded } from '../ui/states.js'
import { Text } from '../ui/text.js'
import { ArchiveButton } from './graph-actions.js'
import { GraphNotice } from './graph-notices.js'
import { StartForm } from './start-form.js'
import { versionOptions } from './version-options.js'
import { Versions } from './versions.js'
import { Workbench } from './workbench.js'

/** A graph that a program uploaded as one line of JSON cannot be read or edited as it is. */
function readable({ source, definition }: Graph): string {
  return /^\{.*\}$/.test(source.trim()) ? stringify(definition, { lineWidth: 0 }) : source
}

export function GraphPage({ name, query }: { name: string; query: Query }): ReactNode {
  const { may, me } = useSession()
  const { version, tab = 'definition' } = query
  const live = useGet<Graph>(v1('graphs', name))
  const isEarlier = version !== undefined && live.data !== undefined && version !== live.data.live.version
  const earlier = useGet<Graph>(isEarlier ? v1('graphs', name) : undefined, { version })
  const reading = isEarlier ? earlier : live
  // The address does not keep the live version's name, so that the editor follows when another is saved.
  useEffect(() => {
    if (version !== undefined && version === live.data?.version && tab === 'definition')
      location.replace(href(['graphs', name]))
  }, [name, version, live.data?.version, tab])
  const { data: graph } = reading
  const { data: drawing } = useGet<Drawing>(graph && v1('graphs', name, 'drawing'), { version: graph?.version })
  const [starting, setStarting] = useState(false)
  const reload = (): Promise<unknown> => Promise.all([live.mutate(), earlier.mutate()])
  const tabs: [string, string][] = [['definition', 'Definition']]
  if ((may('read') || may('admin')) && me.tenant === undefined) tabs.push(['versions', 'Versions'])
  if (may('read')) tabs.push(['stats', 'Stats'])

  const actions = graph && (
    <>
      {graph.versions.length > 1 && tab !== 'versions' && (
        <Select
          label="Version"
          value={tab === 'stats' ? version : graph.version}
          options={tab === 'stats' ? [['', 'All versions'], ...versionOptions(graph)] : versionOptions(graph)}
          onChange={(next) => go(['graphs', name], { ...query, version: next })}
        />
      )}
      {!graph.archived && <ArchiveButton graph={graph} reload={reload} />}
      {may('read') && (
        <a className="button" href={href(['runs'], { graph: name })}>
          Runs
        </a>
      )}
      {may('submit') && !graph.archived && (
        <Button tone="primary" icon={Play} onClick={() => setStarting(true)}>
          Start a run
        </Button>
      )}
    </>
  )
  const body = (loaded: Graph): ReactNode => {
    if (tab === 'stats') return <Stats name={name} live={loaded.live.version} query={query} />
    if (tab === 'versions') return <Versions graph={loaded} reload={reload} query={query} />
    return (
      <Workbench
        key={isEarlier ? version : 'live'}
        graph={loaded}
        saved={readable(loaded)}
        savedDrawing={drawing}
        onSaved={reload}
        onOutdated={reload}
      />
    )
  }
  return (
    <div className={tab === 'definition' ? 'page full' : 'page wide'}>
      <PageHeader
        title={name}
        parent={['graphs', 'Graphs']}
        badges={<ScriptedBadge drawing={drawing} />}
        actions={actions}
      >
        {graph?.description && <Text text={graph.description} first={300} />}
      </PageHeader>
      {graph && tabs.length > 1 && (
        <Tabs
          label="Graph"
          current={tab}
          tabs={tabs}
          link={(next) => href(['graphs', name], { version: next === 'versions' ? undefined : version, tab: next })}
        />
      )}
      {graph && <GraphNotice graph={graph} reload={reload} editing={tab === 'definition'} />}
      <Loaded from={reading}>{body}</Loaded>
      {graph && starting && (
        <Dialog title={`Start ${name}`} onClose={() => setStarting(false)}>
          <StartForm graph={graph} />
        </Dialog>
      )}
    </div>
  )
}
