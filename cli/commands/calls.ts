import { connect } from '../connect.js'
import { UsageError } from '../exit.js'
import type { Invocation } from '../invocation.js'
import { type PageFlags, showPage } from '../listing.js'
import { listModelCalls, showModelCall } from '../view/model-call.js'

export async function calls(
  invocation: Invocation,
  id: string,
  callId: string | undefined,
  { node, body, limit, after }: PageFlags & { node?: string; body?: boolean },
): Promise<void> {
  const { terminal } = invocation
  if (callId === undefined && body) throw new UsageError('--body needs a call. List them with belay calls <run>.')
  const client = connect(invocation)
  if (callId === undefined) {
    const page = await client.listModelCalls(id, { node, limit, after })
    showPage(terminal, page, listModelCalls, 'No model calls.')
    if (page.keptFrom !== null)
      terminal.note(`The calls behind results that this fork kept are in the run ${page.keptFrom}.`, 'dim')
  } else if (body) {
    terminal.exactly(await client.getModelCallBody(id, callId))
  } else {
    const call = await client.getModelCall(id, callId)
    terminal.result(call, showModelCall(call))
  }
}
