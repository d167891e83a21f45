import type { Session } from './session.js'

export function isConfined({ tenant, graphs }: Session['me']): boolean {
  return tenant !== undefined || graphs !== undefined
}

/** Graphs and evals are everyone's, so an admin with a tenant or a list of graphs may not change or start them. */
export function isOperator({ me, may }: Session): boolean {
  return may('admin') && !isConfined(me)
}
