import type { Lesson, LessonStatus } from '../../core/contract/lesson.js'
import { connect } from '../connect.js'
import type { Invocation } from '../invocation.js'
import { type PageFlags, showPage } from '../listing.js'
import { block, indent, oneLine } from '../view/text.js'

type Filter = PageFlags & { graph?: string; status?: LessonStatus }

/** In full, as accepting a lesson puts all of it in force. */
function describeLesson(lesson: Lesson): string {
  const { id, graph, tenant, node, status, rule, check, deny, rules, evidence, inactive } = lesson
  const details = [
    oneLine(rule, Number.POSITIVE_INFINITY),
    ...(check === null ? [] : [block('Check', check)]),
    ...(deny === null ? [] : [block('Deny', deny)]),
    ...rules.map((each) => block('Require', each)),
    ...(evidence === null ? [] : [`From a ${evidence.kind} at ${evidence.node}: ${oneLine(evidence.summary)}`]),
    ...(inactive === null ? [] : [`Not in force: ${oneLine(inactive)}`]),
    `To decide on exactly this: --seen ${lesson.revision}`,
  ]
  return `${id}  ${status}  ${graph}, at ${node}${tenant === null ? '' : `, for ${oneLine(tenant)}`}\n${indent(details.join('\n'))}`
}

export async function listLessons(invocation: Invocation, { graph, status, limit, after }: Filter): Promise<void> {
  const page = await connect(invocation).listLessons({ graph, status, limit, after })
  showPage(invocation.terminal, page, (lessons) => lessons.map(describeLesson).join('\n\n'), 'No lessons.')
}

export async function acceptLesson(
  invocation: Invocation,
  id: string,
  { rule, seen }: { rule?: string; seen?: string },
): Promise<void> {
  const lesson = await connect(invocation).acceptLesson(id, { rule }, { ifRevision: seen })
  invocation.terminal.result(lesson, describeLesson(lesson))
}

export async function retireLesson(invocation: Invocation, id: string, { seen }: { seen?: string }): Promise<void> {
  const lesson = await connect(invocation).retireLesson(id, { ifRevision: seen })
  invocation.terminal.result(lesson, describeLesson(lesson))
}
