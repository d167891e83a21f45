import { type ReactNode, useState } from 'react'
import { v1 } from '../../sdk/request-parts.js'
import { useAction, useFresh, useGraphs } from '../data.js'
import { objectOr } from '../json.js'
import { go } from '../router.js'
import { useSession } from '../session.js'
import type { Eval, Graph } from '../types.js'
import { Form, FormFooter, SelectField } from '../ui/form.js'
import { initialValue, SchemaForm } from '../ui/schema-form.js'
import { Loaded, problemsOf } from '../ui/states.js'
import { evalSchemaOf } from './eval-schema.js'

function CasesForm({ graph }: { graph: Graph }): ReactNode {
  const { http } = useSession()
  const [schema] = useState(() => evalSchemaOf(graph))
  const [request, setRequest] = useState(() => initialValue(schema))
  const action = useAction()
  const start = async (): Promise<void> => {
    const json = { graph: graph.name, ...objectOr(request) }
    go(['evals', (await http.json<Eval>({ method: 'POST', path: v1('evals'), json })).id])
  }
  return (
    <Form onSubmit={() => action.run(start)}>
      <SchemaForm
        label="Eval"
        path=""
        problems={problemsOf(action.error)}
        schema={schema}
        value={request}
        onChange={setRequest}
      />
      <FormFooter action={action} label="Start the eval" placed={['']} />
    </Form>
  )
}

export function EvalForm({ graph: first = '' }: { graph: string | undefined }): ReactNode {
  const [name, setName] = useState(first)
  const graphs = useGraphs()
  const graph = useFresh<Graph>(name === '' ? undefined : v1('graphs', name))
  return (
    <div className="stack">
      <Loaded from={graphs}>
        {(all) => (
          <SelectField
            label="Graph"
            value={name}
            options={[['', 'Choose…'], ...all.map((each): [string, string] => [each.name, each.name])]}
            onChange={setName}
          />
        )}
      </Loaded>
      {name !== '' && <Loaded from={graph}>{(loaded) => <CasesForm key={loaded.name} graph={loaded} />}</Loaded>}
    </div>
  )
}
