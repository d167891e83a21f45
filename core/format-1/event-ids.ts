// An event's id is a digest of its step's key and more. Trying the few values that are possible tells what it was about.

import { groupBy } from '../collections/group-by.js'
import { acrossItems } from '../compile/node-paths.js'
import type { Cursor } from '../engine/tree.js'
import { digest } from '../values/digest.js'
import type { OldEvent, OldResult, OldRun } from './stored.js'

/** `round` comes with the start of a visit, and `result` with its end. */
export type Subject = { cursor: Cursor; round?: number; result?: OldResult }

type Start = { visit?: number; attempt?: number; runAttempt: number }

/** The different ways in which steps were started, by shape: what a key and its paths share, such as `bugs[].fix`. */
function startsByShape(events: OldEvent[]): Map<string, Map<string, Start>> {
  const starts = new Map<string, Map<string, Start>>()
  let runAttempt = 1
  for (const { type, node, data } of events) {
    if (type === 'run.retried') runAttempt++
    if (type !== 'node.started' || node === null) continue
    const start = { visit: data.visit, attempt: data.attempt, runAttempt }
    starts.set(acrossItems(node), (starts.get(acrossItems(node)) ?? new Map()).set(JSON.stringify(start), start))
  }
  return starts
}

/** By shape, a round that no step has passed. Each round after the first follows an interruption. */
function lastRoundsByShape(events: OldEvent[]): Map<string, number> {
  const rounds = new Map<string, number>()
  const interruptions = events.filter(({ type }) => type === 'node.interrupted')
  for (const [path, { length }] of groupBy(interruptions, ({ node }) => node ?? ''))
    rounds.set(acrossItems(path), Math.max(length, rounds.get(acrossItems(path)) ?? 0))
  return rounds
}

/** What each id of a start, an end, a reuse or a skip stands for. An end whose result was overwritten is not among them. */
export function subjectsByEventId({ events, results }: OldRun, steps: Map<string, Cursor>): Map<string, Subject> {
  const stored = new Set(events.map(({ id }) => id))
  const subjects = new Map<string, Subject>()
  const found = (id: string, subject: Subject): boolean => stored.has(id) && subjects.set(id, subject).has(id)

  const [starts, lastRounds] = [startsByShape(events), lastRoundsByShape(events)]
  for (const [key, cursor] of steps) {
    const shape = acrossItems(key)
    for (const { visit, attempt, runAttempt } of starts.get(shape)?.values() ?? [])
      for (let round = 0; round <= (lastRounds.get(shape) ?? 0); round++)
        found(digest('started', key, visit, round, [attempt, runAttempt]), { cursor, round })
    found(digest('reused', key, 1, 0, null), { cursor })
    for (let skips = 1; found(digest('skipped', key, skips), { cursor }); ) skips++
  }

  const runAttempts = [1, ...events.flatMap(({ type, data }) => (type === 'run.retried' ? [data.attempt] : []))]
  for (const result of results) {
    const { key, visit, round, outcome, container, inherited } = result
    const cursor = steps.get(key)
    if (cursor === undefined || inherited) continue
    for (const runAttempt of container && outcome.status === 'failed' ? runAttempts : [null])
      found(digest('finished', key, visit, round, [outcome.stamp, outcome.status, runAttempt]), { cursor, result })
  }
  return subjects
}
