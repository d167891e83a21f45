import type { SWRResponse } from 'swr'
import { v1 } from '../../sdk/request-parts.js'
import { describeChanges, PURPOSE_NAMES } from '../../sdk/wording.js'
import { type List, useFollowing, useList, useRefresh } from '../data.js'
import { href } from '../router.js'
import { useSession } from '../session.js'
import type { ModelCall, ModelCallDetail } from '../types.js'

export function useCalls(runId: string, node: string | undefined, revision: unknown): List<ModelCall> {
  const list = useList<ModelCall>(v1('runs', runId, 'model-calls'), { node, limit: 50 })
  useRefresh(list.mutate, revision)
  return list
}

export function useCall(runId: string, id: string, revision?: unknown): SWRResponse<ModelCallDetail> {
  const { client } = useSession()
  return useFollowing(['model call', runId, id], revision, () => client.getModelCall(runId, id))
}

export function callLink(runId: string, id: string, node?: string): string {
  return href(['runs', runId], { view: 'calls', call: id, node })
}

export function titleOf({ purpose, attempt }: ModelCall): string {
  return `${purpose === null ? 'Call' : PURPOSE_NAMES[purpose]}${attempt > 1 ? `, try ${attempt}` : ''}`
}

export function changesOf(call: ModelCall): string {
  return describeChanges(call).join(' · ')
}
