import { type ReactNode, useState } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { useAction, useFresh } from '../data.js'
import { plural } from '../format.js'
import { go } from '../router.js'
import { useSession } from '../session.js'
import type { Eval, Graph } from '../types.js'
import { Form, FormFooter } from '../ui/form.js'
import { Loaded } from '../ui/states.js'
import { type ChosenVersions, VersionFields } from './version-fields.js'

function Fields({ earlier, graph }: { earlier: Eval; graph: Graph }): ReactNode {
  const { client } = useSession()
  const [chosen, setChosen] = useState<ChosenVersions>({ version: graph.live.version })
  const action = useAction()
  const start = async (): Promise<void> => {
    const { id, baseline } = await client.rerunEval(earlier.id, chosen)
    go(['evals', id], { baseline: baseline === null ? earlier.id : undefined })
  }
  return (
    <Form onSubmit={() => action.run(start)}>
      <p>
        The same cases run with the same settings, including any tools that are really called. The result is compared
        with {chosen.against ? 'the other version' : 'this eval'}.
      </p>
      <VersionFields graph={graph} chosen={chosen} onChange={setChosen} />
      <FormFooter action={action} label={`Run ${plural(earlier.progress.total * (chosen.against ? 2 : 1), 'trial')}`} />
    </Form>
  )
}

export function RerunForm({ earlier }: { earlier: Eval }): ReactNode {
  const graph = useFresh<Graph>(v1('graphs', earlier.graph.name))
  return <Loaded from={graph}>{(loaded) => <Fields earlier={earlier} graph={loaded} />}</Loaded>
}
