import { Bot, Braces, Code, Hourglass, Layers, type LucideIcon, Split, UserCheck, Workflow, Wrench } from 'lucide-react'
import type { DrawnStep } from '../types.js'
import { isScripted } from '../ui/scripted.js'

export const STEP_ICONS: Record<DrawnStep['type'], LucideIcon> = {
  agent: Bot,
  tool: Wrench,
  value: Braces,
  code: Code,
  router: Split,
  approval: UserCheck,
  map: Layers,
  graph: Workflow,
  wait: Hourglass,
}

export function describeStep(step: DrawnStep): string {
  if (step.body) return `map of ${describeStep(step.body)}`
  if (isScripted(step)) return 'agent · scripted demo'
  if (step.type === 'agent' && step.uses === 'default') return 'agent'
  if (step.type === 'code') return 'code'
  return step.uses ? `${step.type === 'graph' ? 'subgraph' : step.type} · ${step.uses}` : step.type
}
