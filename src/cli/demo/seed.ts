import { readFile } from 'node:fs/promises'
import { parseDocument } from 'yaml'
import { z } from 'zod'
import { SetupError } from '../../config/error.js'
import { DEMO_MODEL, exampleFile } from './example.js'

const GRAPH = 'weekly-report'
const INPUT = { regions: ['north', 'south', 'west'], to: 'team@example.com' }

const run = z.object({ id: z.string(), status: z.string() })
const approvals = z.object({ data: z.array(z.object({ id: z.string() })) })

/** Uploads the example on the scripted model and starts its one run. Gives the lines that say what to do next. */
export async function seedDemo(apiUrl: string, signal: AbortSignal): Promise<string[]> {
  const call = async (
    method: string,
    path: string,
    body?: unknown,
    extra?: Record<string, string>,
  ): Promise<unknown> => {
    const headers = { ...(body !== undefined && { 'content-type': 'application/json' }), ...extra }
    const response = await fetch(`${apiUrl}/v1${path}`, { method, headers, body: JSON.stringify(body), signal })
    if (!response.ok) throw new SetupError(`${method} /v1${path} answered ${response.status}: ${await response.text()}`)
    return response.json()
  }

  await call('PUT', `/graphs/${GRAPH}`, await demoGraph())
  const submission = { graph: GRAPH, input: INPUT }
  // With the key, every later start finds the first start's run.
  const { id } = run.parse(await call('POST', '/runs', submission, { 'idempotency-key': 'belay-dev-demo' }))
  const { status } = run.parse(await call('GET', `/runs/${id}?wait=30`))
  const [approval] = approvals.parse(await call('GET', `/approvals?status=pending&runId=${id}`)).data

  const post = (path: string, body: unknown): string =>
    `  curl ${apiUrl}/v1${path} -H 'content-type: application/json' -d '${JSON.stringify(body)}'`
  if (!approval) {
    return ['', `The example run ${id} is in status "${status}". Start another:`, post('/runs', submission)]
  }
  return [
    '',
    'An example run has drafted a report, and waits for you before it sends the e-mail.',
    'Open the console to decide, or stay in the terminal. Read the draft:',
    `  curl '${apiUrl}/v1/approvals?status=pending&runId=${id}'`,
    'Approve it:',
    post(`/approvals/${approval.id}/decision`, { decision: 'approve' }),
    'See the result:',
    `  curl '${apiUrl}/v1/runs/${id}?wait=30'`,
  ]
}

async function demoGraph(): Promise<unknown> {
  const graph = parseDocument(await readFile(exampleFile(`graphs/${GRAPH}.yaml`), 'utf8'))
  graph.set(
    'description',
    `${graph.get('description')} This copy runs on ${DEMO_MODEL}, a script and not a real model.`,
  )
  graph.setIn(['nodes', 'draft', 'model'], DEMO_MODEL)
  return graph.toJS()
}
