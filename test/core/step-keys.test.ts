// A step's key has dots between its names, and the name of a graph that an agent calls may hold dots too.

import { describe, expect, test } from 'vitest'
import { areParallel, nearestSessions } from '../../core/browser/sessions.js'
import { compileGraph } from '../../core/compile/compile.js'
import { currentSteps, invalidate } from '../../core/effects/stale.js'

const finished = (children) => ({ phase: 'settled', visit: { serial: 1 }, children })

describe.each(['refund', 'billing.refund', 'billing.v2.refund'])('in a graph named %s that an agent calls', (graph) => {
  const call = `${graph}[a1~2]`

  test('a step whose effect was undone runs again, as do those around it', () => {
    const [pay, other] = [finished(), finished()]
    const clerk = finished({ [call]: finished({ each: finished({ 'b3~1': pay, b3: other }) }) })
    const root = finished({ clerk })
    const stale = { key: `clerk.${call}.each[b3~1]`, visit: 1 }
    expect(currentSteps(clerk, 'clerk', stale)).toHaveLength(3)
    invalidate(root, '', [stale])
    expect([clerk.correction, pay.correction, other.correction]).toEqual([
      { afterUndo: true },
      { afterUndo: true },
      undefined,
    ])
  })

  test("a node works in the browser session of the node before it, and not in another call's", () => {
    const planOf = (name, nodes) => compileGraph({ nodes }, { name }).plan
    const open = { type: 'tool', tool: 'browser_open' }
    const graphs = {
      main: planOf('main', { clerk: { type: 'agent', prompt: 'Go.', tools: [`graph.${graph}`] } }),
      [graph]: planOf(graph, { open, read: { type: 'tool', tool: 'browser_read', needs: ['open'] } }),
    }
    const program = { root: 'main', graphs }
    const [opener, reader, rival] = [`clerk.${call}.open`, `clerk.${call}.read`, `clerk.${graph}[a1~3].open`]
    expect(nearestSessions(program, reader, ['clerk', opener, rival])).toEqual([opener])
    expect([areParallel(program, reader, opener), areParallel(program, reader, rival)]).toEqual([false, true])
  })
})
